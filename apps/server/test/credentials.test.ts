import { sequence, until } from "@arreio/testkit";
import { UnsecuredJWT } from "jose";
import { expect, test } from "vitest";
import { tenantTablesWith } from "./support/dump.ts";
import { startMcp, withMcp } from "./support/mcp.ts";
import { addWebhook, all, ask, configProblems, withAgent } from "./support/scenes.ts";
import { call, calls, callThenTell, httpTool, useWorld, withTool } from "./support/world.ts";

const world = useWorld();
const headers = { authorization: { credential: "erp", prefix: "Bearer " } };
const withTokens = all(withTool("get_order", { headers }), withTool("refund", { headers }));
const gated = withTool("refund", { approval: { by: ["manager"] } });
const scene = (tool, ...changes) => world.tenant(callThenTell(call(tool)), all(withTokens, ...changes));
const tokensSent = ({ erp }) => erp.requests.map(({ headers }) => headers.authorization.replace("Bearer ", ""));
const stored = async (tenant) => (await tenant.sql("select from credentials")).length;
const expireAll = (tenant) => tenant.sql("update credentials set expires_at = now() - interval '1 minute'");
const waitsForCredential = (tenant, { id }) =>
  until(async () => (await tenant.admin.get(`/runs/${id}`)).waitingFor?.find(({ kind }) => kind === "credential"));

test("a run's credential is sent, is in no table, prompt or response, and is gone when the run ends", async () => {
  const tenant = await scene("refund", gated);
  tenant.erp.handler = ({ headers }) => ({ body: { echo: headers.authorization } });
  const run = await ask(tenant, "Go.", { credentials: { erp: "s3cret-token" } });
  expect([await stored(tenant), await tenantTablesWith(tenant, "s3cret-token")]).toEqual([1, []]);
  await tenant.decide(run.waitingFor[0].id);

  expect((await tenant.reaches(run.id)).output).toBe('{"echo":"Bearer [secret]"}');
  expect([tokensSent(tenant), await stored(tenant)]).toEqual([["s3cret-token"], 0]);
  expect(JSON.stringify([tenant.model.requests, await tenant.admin.get(`/runs/${run.id}/trace`)])).not.toContain(
    "s3cret",
  );
  expect(await tenantTablesWith(tenant, "s3cret-token")).toEqual([]);
  expect(
    (await tenant.ana.send("POST", `/runs/${run.id}/credentials`, { credentials: { erp: "late" } })).body.code,
  ).toBe("run_ended");
});

test("a user's credential serves their runs and nobody else's, and a run's own comes first", async () => {
  const tenant = await scene("get_order");
  await tenant.admin.put("/users/ana/credentials/erp", { value: "ana-token\n" });
  await ask(tenant);
  await ask(tenant, "Go.", { credentials: { erp: { value: "run-token" } } });
  await ask(tenant);
  expect((await ask(tenant, "Go.", { user: "bia" })).waitingFor).toEqual([
    { kind: "credential", id: expect.any(String), name: "erp" },
  ]);
  expect(tokensSent(tenant)).toEqual(["ana-token", "run-token", "ana-token"]);

  const listed = [{ name: "erp", expiresAt: null }];
  expect((await tenant.admin.get("/users/ana/credentials")).data).toEqual(listed);
  expect((await tenant.admin.get("/users/ana/export")).credentials).toEqual(listed);
  await tenant.admin.delete("/users/ana/credentials/erp");
  expect((await ask(tenant)).status).toBe("waiting");
  await tenant.admin.put("/users/carla/credentials/erp", { value: "carla-token" });
  await tenant.admin.delete("/users/carla");
  expect(await stored(tenant)).toBe(0);
});

test.each([
  ["the run", (tenant, run) => tenant.ana.post(`/runs/${run.id}/credentials`, { credentials: { erp: "fresh" } })],
  ["its user", (tenant) => tenant.admin.put("/users/ana/credentials/erp", { value: "fresh" })],
])("one that expires during an approval has the run wait, until %s is given a fresh one", async (_, renew) => {
  const tenant = await scene("refund", gated, withTool("refund", { once: "input.id" }));
  const hooks = await addWebhook(tenant, "backend", { events: ["credential.needed"] });
  const session = await tenant.session("ana", { externalId: "ticket-1" });
  const run = await session.say("Go.", { credentials: { erp: "stale" } });
  await expireAll(tenant);
  await tenant.decide(run.waitingFor[0].id);
  await waitsForCredential(tenant, run);
  expect(await until(() => hooks()[0])).toMatchObject({
    type: "credential.needed",
    data: { runId: run.id, user: "ana", externalId: "ticket-1", name: "erp" },
  });

  await world.restart();
  await renew(tenant, run);
  expect((await tenant.reaches(run.id)).stopReason).toBe("completed");
  expect([tokensSent(tenant), await tenant.calls(run.id), await tenant.pending()]).toEqual([
    ["fresh"],
    [["refund", "ok"]],
    [],
  ]);
});

test("so does the lookup behind an approved call, with no second approval", async () => {
  const tenant = await scene(
    "refund",
    gated,
    withTool("refund", { lookup: { tool: "get_order", input: { id: "7" } } }),
  );
  const run = await ask(tenant, "Go.", { credentials: { erp: "stale" } });
  await expireAll(tenant);
  await tenant.decide(run.waitingFor[0].id);
  await waitsForCredential(tenant, run);
  await tenant.admin.put("/users/ana/credentials/erp", { value: "fresh" });
  expect((await tenant.reaches(run.id)).stopReason).toBe("completed");
  expect([tokensSent(tenant), tenant.posts().length]).toEqual([["stale", "fresh", "fresh"], 1]);
});

test("a JWT's own expiry counts, so an expired one is never sent", async () => {
  const tenant = await scene("get_order");
  const jwt = (when) => new UnsecuredJWT({}).setExpirationTime(when).encode();
  const run = await ask(tenant, "Go.", { credentials: { erp: jwt("1 minute ago") } });
  expect([run.status, tenant.erp.requests]).toEqual(["waiting", []]);
  await tenant.admin.put("/users/ana/credentials/erp", { value: jwt(new Date("2999-01-01")) });
  await tenant.reaches(run.id);
  expect((await tenant.admin.get("/users/ana/credentials")).data[0].expiresAt).toBe("2999-01-01T00:00:00.000Z");
});

test("a 401 drops the credential, and the call is made again under the same key, five times at most", async () => {
  const tenant = await scene("refund");
  tenant.erp.handler = () => ({ status: 401 });
  const run = await ask(tenant, "Go.", { credentials: { erp: "bad-0" } });
  for (let round = 1; round <= 5; round++) {
    await until(
      async () => (await stored(tenant)) === 0 && (await tenant.admin.get(`/runs/${run.id}`)).status === "waiting",
    );
    await tenant.ana.post(`/runs/${run.id}/credentials`, { credentials: { erp: `bad-${round}` } });
  }
  expect((await tenant.reaches(run.id)).output).toContain("none was accepted");
  expect(tokensSent(tenant)).toEqual([0, 1, 2, 3, 4, 5].map((round) => `bad-${round}`));
  expect(new Set(tenant.erp.requests.map(({ headers }) => headers["idempotency-key"])).size).toBe(1);
  expect((await tenant.admin.get("/effects")).data).toMatchObject([{ status: "error" }]);
});

test("a run that is cancelled while it waits leaves no doubt, no waiter and no credential", async () => {
  const tenant = await scene("refund");
  const run = await ask(tenant, "Go.", { credentials: { other: "unused" } });
  await tenant.ana.post(`/runs/${run.id}/cancel`);
  expect([await tenant.calls(run.id), await tenant.pending()]).toEqual([[["refund", "cancelled"]], []]);
  expect([await stored(tenant), await tenant.sql("select from waiters")]).toEqual([0, []]);
});

test("a flow, and the undo after its failure, go on with the run's credentials", async () => {
  const tenant = await scene("book", (config) => {
    config.tools.hold = httpTool("reversible", "POST", "/hold/{id}", {
      headers,
      undo: { tool: "refund", input: { id: "7" } },
    });
    config.tools.book = {
      type: "flow",
      description: "Books.",
      input: config.tools.hold.input,
      steps: [{ call: "hold", input: { id: "7" } }, { fail: "No." }],
    };
    config.agents.support.tools.push("book");
  });
  const run = await (await (await tenant.session()).stream("Go.", { credentials: { erp: "run-token" } })).done;
  expect([run.at(-1).type, tokensSent(tenant), await stored(tenant)]).toEqual([
    "run.ended",
    ["run-token", "run-token"],
    0,
  ]);
});

test("so does an undo that follows the run's end", async () => {
  const refusal = { error: { status: 400, message: "No." } };
  const tenant = await world.tenant(
    sequence(calls(["refund", "7"]), refusal),
    all(withTokens, withAgent({ onFailure: "undo" }), (config) => {
      config.tools.recharge = httpTool("reversible", "POST", "/recharge/{id}", { headers });
      config.tools.refund.undo = { tool: "recharge", input: { id: "7" } };
    }),
  );
  await ask(tenant, "Go.", { credentials: { erp: "run-token" } });
  await until(async () => tenant.posts().length === 2 && (await stored(tenant)) === 0);
  expect(tokensSent(tenant)).toEqual(["run-token", "run-token"]);
});

test("an expired one is swept away", async () => {
  const tenant = await scene("get_order");
  await tenant.admin.put("/users/ana/credentials/erp", {
    value: "old",
    expiresAt: new Date(Date.now() - 1000).toISOString(),
  });
  await world.server.services.store.db.backend.query(
    "update arreio_jobs.job set start_after = now() where name = 'task'",
  );
  await until(async () => (await stored(tenant)) === 0);
});

test("a repeated request may bring a fresher credential, and is still the same request", async () => {
  const tenant = await scene("get_order");
  const session = await tenant.session();
  const say = (erp) => session.say("Go.", { credentials: { erp } }, { "idempotency-key": "once" });
  expect((await say("first")).id).toBe((await say("second")).id);
  expect([tokensSent(tenant), await stored(tenant)]).toEqual([["first"], 0]);
});

test("an MCP server is listed and called with the user's credential", async () => {
  const mcp = await startMcp();
  const tenant = await world.tenant(callThenTell(call("crm__find")), withMcp({ url: mcp.url, headers }));
  const run = await ask(tenant, "Go.", { credentials: { erp: "run-token" } });
  expect(await tenant.calls(run.id)).toEqual([["crm__find", "ok"]]);
  expect(new Set(mcp.requests.map(({ headers }) => headers.authorization))).toEqual(new Set(["Bearer run-token"]));
});

test("a credential cannot stand where its value would be journaled, nor be given in a bad shape", async () => {
  const tenant = await scene("get_order");
  const lookup = { tool: "get_order", input: { id: { credential: "erp" } } };
  expect(await configProblems(tenant, withTool("refund", { lookup }))).toEqual([
    "tools.refund.lookup.input.id: cannot be a secret; bind it in that tool",
  ]);
  const { runs } = await tenant.session();
  const { text, body } = await tenant.ana.send("POST", runs, {
    input: "Go.",
    credentials: { erp: { value: "s3cret", expiresAt: "soon" } },
  });
  expect([body.errors[0].path, text.includes("s3cret")]).toEqual(["credentials.erp.expiresAt", false]);
});
