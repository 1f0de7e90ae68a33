import { expect, test } from "vitest";
import { parseTime } from "../../src/cli/times.ts";
import { step, withFlow } from "../support/flows.ts";
import { ask } from "../support/scenes.ts";
import { call, callThenTell, useWorld, withTool } from "../support/world.ts";
import { refusal, workplace } from "./bin.ts";

const world = useWorld();
const { arreio } = workplace();
const cli = (tenant, ...args) => arreio(args, { ARREIO_URL: world.url, ARREIO_KEY: tenant.admin.key });
const HOSTILE = "Hi\u001b[2J\u009b\u202e\nStep 9: forged";

test("why tells a run's story, with each child under its call", async () => {
  const billing = callThenTell(call("book"));
  const support = callThenTell(call("ask_billing", { task: "Book 7." }));
  const tenant = await world.tenant(
    (request) => (request.system.startsWith("Billing") ? billing : support)(request),
    (config) => {
      withFlow([step("charge")])(config);
      config.tools.ask_billing = { type: "delegate", description: "Asks.", agent: "billing" };
      config.agents.billing = { instructions: "Billing.", tools: ["book"] };
      config.agents.support.tools = ["ask_billing", "refund"];
      config.roles.customer = { agents: ["*"], tools: ["ask_billing", "book", "charge"] };
    },
  );
  const run = await ask(tenant, "Book it.");
  const [{ id }] = await tenant.pending();
  await (await tenant.manager()).post(`/approvals/${id}/decision`, { approved: true, reason: "Fine." });
  await tenant.reaches(run.id);

  const { stdout, code } = await cli(tenant, "why", run.id);
  expect(code).toBe(0);
  const lines = [
    `Run ${run.id}: completed`,
    "  User +ana \\(customer\\)",
    "  Agent +support · config version 1",
    "  Withheld +refund \\(no role grants it\\)",
    "Step 1: main/scripted · .*s · \\d+ tokens in, \\d+ out · \\$0\\.0+\\d+",
    "  Model +It is the agent's own model.",
    "Call ask_billing: ok .*",
    "  Sub-agent billing, run \\S+: completed",
    "    Call book: ok .*",
    "      Flow, run \\S+: completed",
    "        Call charge: ok · irreversible .*",
    "          Gate +sent for approval \\(approval\\). It always needs an approval.",
    '          Approval +approved by maria \\(manager\\) after .* reason "Fine.".*',
    "Waited .* for: approval",
    "Total +.*, of which .* waiting · .*",
  ];
  expect(stdout).toMatch(new RegExp(lines.map((line) => `^${line}\n`).join("(.*\n)*?"), "m"));
  expect(JSON.parse((await cli(tenant, "why", run.id, "--json")).stdout)).toEqual(
    await tenant.admin.get(`/runs/${run.id}/trace`),
  );
});

test("nobody's text can command the terminal or start a line, and --step loses none of it", async () => {
  const tenant = await world.tenant(callThenTell({ text: HOSTILE, ...call("get_order", { id: "7", note: HOSTILE }) }));
  tenant.erp.handler = () => ({ body: HOSTILE });
  const { id } = await ask(tenant, HOSTILE);
  const [story, list, request] = await Promise.all([
    cli(tenant, "why", id),
    cli(tenant, "runs"),
    cli(tenant, "why", id, "--step", "2"),
  ]);
  for (const { stdout } of [story, list, request]) {
    expect(stdout).toContain("forged");
    expect(stdout).not.toMatch(/[^\P{Cc}\n]|\p{Bidi_Control}|^\s*Step 9/mu);
  }
  expect(JSON.parse(request.stdout)).toEqual((await tenant.admin.get(`/runs/${id}/steps/2/request`)).request);
  expect(request).toMatchObject({ code: 0, stderr: expect.stringContaining("attempt 1, matches its hash") });

  await tenant.sql("update events set body = replace(body::text, 'forged', 'other')::json");
  expect(await cli(tenant, "why", id, "--step", "2")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("does NOT match"),
  });
  expect(await cli(tenant, "why", id, "--step", "3")).toEqual(refusal(/step/));
  expect(await cli(tenant, "why", id, "--attempt", "1")).toEqual(refusal(/needs --step/));
});

test("why shows the context that the gate read, and the variables that a call saved", async () => {
  const tenant = await world.tenant(
    callThenTell(call("get_order")),
    withTool("get_order", { save: { total: "result.total" } }),
  );
  tenant.erp.handler = () => ({ body: { total: 9 } });
  const run = await (await tenant.session()).say("Go.", { context: { plan: "gold" } });
  const { stdout } = await cli(tenant, "why", run.id);
  expect(stdout).toMatch(/Context +{"plan":"gold"}/);
  expect(stdout).toMatch(/Saved +{"total":9}/);
});

test("runs takes every filter", async () => {
  const tenant = await world.tenant(callThenTell(call("get_order")));
  const [first, second] = [await ask(tenant), await ask(tenant, "Go.", { user: "bia" })];
  const filters =
    "--agent support --user ana --tool get_order --status ended --stop-reason completed --min-cost-usd 0 --max-cost-usd .5 --since 1h --until 2999-01-01";
  expect(JSON.parse((await cli(tenant, "runs", ...filters.split(" "), "--json")).stdout).data).toMatchObject([
    { id: first.id },
  ]);
  expect(await cli(tenant, "runs", "--limit", "1")).toMatchObject({
    stdout: expect.stringMatching(`^RUN .*\n${second.id} .* completed .*\n$`),
    stderr: expect.stringContaining("Raise --limit"),
  });
  expect(await cli(tenant, "runs", "--until", "1h")).toEqual({ code: 0, stdout: "", stderr: "No runs match.\n" });
  expect(await cli(tenant, "runs", "--stop-reason", "bored")).toEqual(refusal(/stopReason/));
});

test("a time is a day, a time with its zone, or a duration ago", () => {
  expect(parseTime("2026-03-01")).toBe("2026-03-01T00:00:00.000Z");
  expect(parseTime("2026-03-01T09:00-03:00")).toBe("2026-03-01T12:00:00.000Z");
  expect((Date.now() - Date.parse(parseTime("7d"))) / 86_400_000).toBeCloseTo(7);
  for (const text of ["", "7", "-7d", "2026-02-30", "2026-03-01T09:00", "2026-03-01T25:00Z", "March 1"])
    expect(() => parseTime(text), text).toThrow("Write it as");
});
