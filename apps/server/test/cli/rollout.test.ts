import { until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { startFleet } from "../support/fleet.ts";
import { OPERATOR_KEY, useWorld } from "../support/world.ts";
import { refusal, workplace } from "./bin.ts";

const world = useWorld();
const { arreio, write } = workplace();
const operate = (...args) => arreio(args, { ARREIO_URL: world.url, ARREIO_KEY: OPERATOR_KEY });

async function scene() {
  const fleet = await startFleet(world);
  const { name, base } = fleet;
  const tenants = [await fleet.join("a"), await fleet.join("b"), await fleet.join("c")];
  return {
    ...fleet,
    tenants,
    apply: (...flags) => operate("apply", write(`${name}.json`, JSON.stringify(base)), "--base", name, ...flags),
    versions: async () => (await world.operator.get(`/tenants?base=${name}`)).data.map(({ base }) => base.version),
    newest: () => world.operator.get(`/bases/${name}`),
  };
}

test("a dry run says what would change for each tenant, with past calls judged again, and changes nothing", async () => {
  const { name, base, tenants, apply, versions, newest } = await scene();
  await tenants[0].ask();
  await tenants[1].override({ tools: { refund: { approval: { waived: "Ours." } } } });
  base.tools.refund.approval = { waived: "Small sums." };
  const { code, stdout } = await apply("--tenants", "all", "--dry-run");
  expect(code).toBe(0);
  expect(stdout).toMatch(
    new RegExp(`${name}-a: valid; changes tools.refund.approval.by.*Would now be allowed: 1.*${name}-b`, "s"),
  );
  expect(stdout).toContain(`${name}-b: valid\n  Keeps its own tools.refund.approval.waived`);
  expect([await versions(), (await newest()).version]).toEqual([[1, 1, 1], 1]);
});

test("one tenant that it is not valid for stops the rollout before it starts, unless it is skipped", async () => {
  const { name, base, tenants, apply, versions, newest } = await scene();
  await tenants[2].override({ tools: { refund: { approval: { waived: "Ours." } } } });
  base.locked = ["tools.refund.approval"];
  const stopped = await apply("--tenants", "all");
  expect(stopped).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("valid for 2 of 3 tenants. Nothing was changed."),
  });
  expect(stopped.stdout).toContain(`${name}-c: invalid\n  tools.refund.approval.by: is locked by the operator`);
  expect([await versions(), (await newest()).version]).toEqual([[1, 1, 1], 1]);

  const { ok, tenants: steps } = JSON.parse((await apply("--tenants", "all", "--skip-invalid", "--json")).stdout);
  expect([ok, steps.map(({ status }) => status), await versions()]).toEqual([
    true,
    ["moved", "moved", "invalid"],
    [2, 2, 1],
  ]);
});

test("a few go first by name, the rest follow, and a rollback keeps what tenants edited meanwhile", async () => {
  const { name, base, tenants, apply, versions } = await scene();
  base.agents.support.instructions = "Second.";
  await apply("--tenants", tenants[1].id);
  expect(await versions()).toEqual([1, 2, 1]);
  const { stdout } = await operate("apply", "--base", name, "--tenants", "all");
  expect(stdout).toContain(`Moved 2 tenants. To go back: arreio apply --base ${name} --rollback 1 --tenants all`);

  await tenants[0].override({ flags: { ours: true } });
  expect((await operate("apply", "--base", name, "--rollback", "1", "--tenants", "all")).code).toBe(0);
  expect((await tenants[0].admin.get("/config")).resolved).toMatchObject({
    flags: { ours: true },
    agents: { support: { instructions: "Help with orders." } },
  });
});

test("a run that fails among the first tenants takes the rollout back, and the rest never move", async () => {
  const { name, base, tenants, join, apply, versions, newest } = await scene();
  const loose = await join("0", { base: undefined });
  base.providers.main.apiKey = { secret: "forgotten" };
  const ids = [loose, ...tenants].map(({ id }) => id).join();
  const rollout = apply("--tenants", ids, "--first", "2", "--watch", "60s", "--json");
  await until(async () => (await tenants[0].admin.get("/config")).base.version === 2, 30_000);
  const { id } = await tenants[0].ask();

  const { code, stdout } = await rollout;
  expect([code, JSON.parse(stdout)]).toMatchObject([
    1,
    {
      verdict: expect.stringContaining(`A run of ${name}-a failed: ${id}`),
      tenants: [{ status: "rolled_back" }, { status: "rolled_back" }, { status: "valid" }, { status: "valid" }],
    },
  ]);
  expect(await versions()).toEqual([1, 1, 1]);
  expect((await newest()).config.providers.main.apiKey).toBeUndefined();
  expect((await tenants[0].ask()).status).toBe("waiting");
});

test("a version that was stored beforehand is taken back too, with a tenant that was created on it", async () => {
  const { name, base, tenants, join, apply, versions, newest } = await scene();
  base.providers.main.apiKey = { secret: "forgotten" };
  await apply();
  const rollout = operate("apply", "--base", name, "--tenants", "all", "--first", "1", "--watch", "60s");
  await until(async () => (await versions())[0] === 2, 30_000);
  await join("d");
  await tenants[0].ask();

  expect((await rollout).stdout).toMatch(new RegExp(`${name}-d: rolled back\n.*version 3 of ${name} is as 1 was`));
  expect([await versions(), (await newest()).config.providers.main.apiKey]).toEqual([[1, 1, 1, 3], undefined]);
});

test("bad input is named", async () => {
  const { name, base, apply } = await scene();
  expect((await apply("--tenants", "nobody")).stdout).toContain("nobody: invalid\n  There is no such tenant.");
  expect(await operate("apply", "any.yaml", "--dry-run")).toEqual(refusal(/--dry-run needs --base/));
  expect(await operate("apply", "--base", "nope", "--tenants", "all")).toEqual(refusal(/no such base/));
  base.locked = ["nope"];
  expect(await apply("--tenants", "all")).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(`${name}.json:1: locked.0`),
  });
});

test("a tenant's overrides are checked with no server, against the base's file", async () => {
  const { base } = await startFleet(world, (base) => Object.assign(base, { locked: ["roles"] }));
  write("base.json", JSON.stringify(base));
  write("good.yaml", "extends: erp\nflags: { beta: true }\n");
  write("bad.yaml", "extends: erp\nroles:\n  manager: { tools: [refund] }\n");
  expect((await arreio(["check", "good.yaml", "--base", "base.json"])).code).toBe(0);
  expect((await arreio(["check", "good.yaml"])).stdout).toContain("good.yaml:1: extends: needs the base's file");
  expect((await arreio(["check", "bad.yaml", "--base", "base.json"])).stdout).toContain(
    "bad.yaml:3: roles.manager.tools: is locked",
  );
});

test("the operator's other commands change one tenant at a time", async () => {
  const { name, erp } = await startFleet(world);
  const tenant = async (...args) => JSON.parse((await operate("tenant", ...args, "--json")).stdout);
  await tenant("create", "acme", "--base", name, "--var", `erp=${erp.url}`);
  await tenant("set", "acme", "--daily-usd", "5", "--concurrent-runs", "2");
  expect(await tenant("set", "acme", "--daily-usd", "none", "--var", "plan=gold")).toSatisfy(
    ({ limits, vars }) =>
      JSON.stringify([limits, vars]) === JSON.stringify([{ concurrentRuns: 2 }, { erp: erp.url, plan: "gold" }]),
  );
  expect((await tenant("reissue-key", "acme")).adminKey).toMatch(/^ak_acme_/);
  expect((await operate("usage", "--tenants")).stdout).toMatch(/^tenant .* evals USD\nacme +0 /);

  const moving = (...args) =>
    arreio(["tenant", ...args], {
      ARREIO_URL: world.url,
      ARREIO_KEY: OPERATOR_KEY,
      ARREIO_TRANSFER_KEY: "t".repeat(32),
    });
  expect(await moving("export", "acme", "acme.gz")).toEqual(refusal(/Suspend the tenant first/));
  await tenant("suspend", "acme");
  expect((await moving("export", "acme", "acme.gz")).code).toBe(0);
  await tenant("delete", "acme");
  expect((await moving("import", "acme.gz")).stdout).toContain("Imported acme.");
  expect(await tenant("resume", "acme")).toMatchObject({
    suspended: false,
    base: { name },
    limits: { concurrentRuns: 2 },
  });
  expect((await operate("reseal")).stdout).toBe("Resealed 0 values. Nothing stored needs a fallback now.\n");
}, 120_000);
