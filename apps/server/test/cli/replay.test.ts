import { expect, test } from "vitest";
import { ask } from "../support/scenes.ts";
import { call, callThenTell, useWorld } from "../support/world.ts";
import { refusal, workplace } from "./bin.ts";

const world = useWorld();
const { arreio, write } = workplace();
const replay = (tenant, ...args) =>
  arreio(["replay", ...args], { ARREIO_URL: world.url, ARREIO_KEY: tenant.admin.key });

test("it groups what a config would change, and fails on that only if asked to", async () => {
  const tenant = await world.tenant(callThenTell(call("refund", { id: "7", note: "\u009b2J" })));
  const [{ id }] = [await ask(tenant), await ask(tenant, "Go.", { user: "bia" })];
  const config = structuredClone(tenant.config);
  config.tools.refund.approval = { by: ["manager"] };
  const file = write("next.json", JSON.stringify(config));

  const { code, stdout } = await replay(tenant, "--config", file);
  expect([code, stdout.replace(/\S{36} {2}\S+Z/g, "RUN")]).toEqual([
    0,
    `Rebuilt 4 requests of 2 runs: 4 matched, 0 did not.
Judged 2 calls again: 2 would change.

Would now be sent for approval: 2
  2 × refund: was allowed (approval.waived), now asked of manager or admin
    RUN  bia  {"id":"7","note":"\\u009b2J"}
    RUN  ana  {"id":"7","note":"\\u009b2J"}
`,
  ]);
  const failing = await replay(tenant, id, "--config", file, "--fail-on-change", "--json");
  expect([failing.code, JSON.parse(failing.stdout)]).toMatchObject([1, { runs: 1, changes: [{ runId: id }] }]);
  expect(await replay(tenant, "--config", "1", "--user", "bia", "--fail-on-change")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("Judged 1 call again: none would change."),
  });
});

test("it goes through every page, and fails on a mismatch", async () => {
  const tenant = await world.tenant();
  const { id } = await ask(tenant, "Oldest.");
  await Promise.all(Array.from({ length: 51 }, () => ask(tenant)));
  await tenant.sql("update events set body = replace(body::text, 'Oldest.', 'Other.')::json");
  expect(await replay(tenant, "--since", "1d")).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(
      `^Rebuilt 52 requests of 52 runs: 51 matched, 1 did not.\n  1 × Its messages differ.*\n    ${id} .* step 1\n$`,
    ),
  });
});

test("a bad config is reported as apply reports it", async () => {
  const tenant = await world.tenant();
  const file = write("bad.yaml", "# Next.\nroles:\n  clerk:\n    tools:\n      - sleep\n      - nope\n");
  const applied = await arreio(["apply", file], { ARREIO_URL: world.url, ARREIO_KEY: tenant.admin.key });
  expect(applied.stdout).toMatch(/^bad.yaml:6: /);
  expect(await replay(tenant, "--config", file)).toEqual(applied);
  expect(await replay(tenant, "--config", "7")).toEqual(refusal(/version 7/));
  expect(await replay(tenant, "--fail-on-change")).toEqual(refusal(/needs --config/));
  expect(await replay(tenant, crypto.randomUUID(), "--user", "ana")).toEqual(refusal(/not both/));
});
