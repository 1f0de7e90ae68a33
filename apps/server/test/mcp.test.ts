import { setTimeout as sleep } from "node:timers/promises";
import { until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { CURRENT, PREVIOUS, said, sendJson, startMcp, withMcp } from "./support/mcp.ts";
import { all, ask, configProblems, eventsOf } from "./support/scenes.ts";
import { call, calls, callThenTell, deferred, never, useWorld } from "./support/world.ts";

const world = useWorld();
const OWN_TOOLS = ["get_order", "refund"];
const REMOVE = "crm__contacts_remove";
const anyInput = { type: "object" };

const offered = ({ model }) => model.requests.at(-1).tools.toSorted();
const unavailable = async (tenant, { id }) => (await eventsOf(tenant, id, "tools.discovered"))[0].unavailable;
const resultOf = async (tenant, { id }) => (await eventsOf(tenant, id, "tool.finished")).at(-1).result;

describe.each([CURRENT, PREVIOUS])("a server of %s", (revision) => {
  async function scene(reply, keys = {}, addTools?) {
    const mcp = await startMcp(revision, addTools);
    return { mcp, tenant: await world.tenant(callThenTell(reply), withMcp({ url: mcp.url, ...keys })) };
  }

  test("has its tools offered, called with the config's headers, and traced", async () => {
    const headers = { authorization: { secret: "crm", prefix: "Bearer " }, "x-user": { expr: "user.id" } };
    const { mcp, tenant } = await scene(call("crm__find", { id: "key-of-the-crm" }), { headers });
    await tenant.admin.put("/secrets/crm", { value: "key-of-the-crm" });
    const run = await ask(tenant);

    expect(run.output).toContain("Contact [secret]");
    expect(offered(tenant)).toEqual([REMOVE, "crm__find", ...OWN_TOOLS]);
    expect(await tenant.calls(run.id)).toEqual([["crm__find", "ok"]]);
    expect(mcp.sent().map(({ headers }) => headers)).toMatchObject([
      { authorization: "Bearer key-of-the-crm", "x-user": "ana", "mcp-protocol-version": revision },
    ]);
  });

  test("is not believed when it calls a tool harmless", async () => {
    const { mcp, tenant } = await scene(call(REMOVE), { approval: { by: ["manager"] } });
    const run = await ask(tenant);
    expect(run.status).toBe("waiting");
    expect(mcp.sent()).toEqual([]);

    await tenant.decide((await tenant.pending())[0].id);
    expect((await tenant.reaches(run.id)).output).toContain("Removed 7");
    expect(mcp.removed).toEqual(["7"]);
    const [effect] = (await tenant.admin.get("/effects")).data;
    expect(effect).toMatchObject({ tool: REMOVE, status: "ok", callId: mcp.sent()[0].headers["idempotency-key"] });
    expect(mcp.requests.filter(({ headers }) => headers["idempotency-key"])).toHaveLength(1);
  });

  const streamThen = (end) => (response) => {
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.write(": working\n\n", () => end(response));
  };
  test.each([
    ["cuts the connection", (response) => response.destroy()],
    ["cuts its stream", streamThen((response) => response.destroy())],
    ["ends its stream with no answer", streamThen((response) => response.end())],
    ["redirects it", (response) => sendJson(response, 307, {}, { location: "/mcp" })],
    ["answers 502", (response) => sendJson(response, 502, {})],
    ["answers with rubbish", (response) => sendJson(response, 200, { done: true })],
    ["answers with too much", (response) => sendJson(response, 200, "x".repeat(6_000_000))],
  ])("that %s leaves an effect unknown, and gets it once", async (_name, misbehave) => {
    const { mcp, tenant } = await scene(call(REMOVE), { timeout: "1h" });
    mcp.intercept = ({ method, response }) => method === "tools/call" && (misbehave(response) ?? true);
    const run = await ask(tenant);
    expect(await tenant.calls(run.id)).toEqual([[REMOVE, "unknown"]]);
    expect(await tenant.pending()).toMatchObject([{ kind: "outcome", tool: REMOVE }]);
    expect(mcp.sent()).toHaveLength(1);
  });

  test("that outlasts the timeout leaves an effect unknown", async () => {
    const { mcp, tenant } = await scene(call(REMOVE), { tools: { "contacts.remove": { timeout: "3s" } } });
    mcp.afterRemoving = never;
    expect(await tenant.calls((await ask(tenant)).id)).toEqual([[REMOVE, "unknown"]]);
    expect(mcp.removed).toEqual(["7"]);
  });

  test("is asked again for a read that was lost", async () => {
    const { mcp, tenant } = await scene(call("crm__find"));
    mcp.intercept = ({ method, response }) => method === "tools/call" && mcp.sent().length === 1 && response.destroy();
    expect((await ask(tenant)).output).toContain("Contact 7");
    expect(mcp.sent()).toHaveLength(2);
  });

  test("has its refusals read by the model, as errors", async () => {
    const { mcp, tenant } = await scene(call(REMOVE));
    mcp.afterRemoving = () => Promise.reject(new Error("It has open deals."));
    const run = await ask(tenant);
    expect([run.output, await tenant.calls(run.id)]).toEqual([
      expect.stringContaining("open deals"),
      [[REMOVE, "error"]],
    ]);

    // The code for headers that do not match, on which the SDK would send the call again.
    const error = { code: -32020, message: "Header mismatch" };
    mcp.intercept = ({ method, body, response }) =>
      method === "tools/call" && sendJson(response, 200, { jsonrpc: "2.0", id: body.id, error });
    expect(await resultOf(tenant, await ask(tenant))).toEqual(error);
    expect(mcp.sent()).toHaveLength(2);
  });

  test("that is down loses its tools and nothing else, until it is back", async () => {
    const { mcp, tenant } = await scene(call("get_order"));
    await ask(tenant);
    await mcp.stop();
    const run = await ask(tenant);
    expect([run.stopReason, offered(tenant)]).toEqual(["completed", OWN_TOOLS]);
    expect(await tenant.calls(run.id)).toEqual([["get_order", "ok"]]);
    expect(await unavailable(tenant, run)).toEqual({ crm: expect.stringContaining("Could not connect") });

    await mcp.start();
    await ask(tenant);
    expect(offered(tenant)).toContain("crm__find");
  });

  test("that lists some rubbish keeps its sound tools, from every page", async () => {
    const { mcp, tenant } = await scene({ text: "Hello." });
    const deep = JSON.parse(`${'{"not":'.repeat(100)}{}${"}".repeat(100)}`);
    const first = [
      { name: "long", description: "x".repeat(50_000), inputSchema: anyInput },
      { name: "broken", inputSchema: { type: "object", properties: { id: { type: "whatever" } } } },
      { name: "deep", inputSchema: { ...anyInput, ...deep } },
      { name: "a.b", inputSchema: anyInput },
    ];
    const second = ["a/b", "long", "nul\u0000\ud83d"].map((name) => ({ name, inputSchema: anyInput }));
    mcp.answer("tools/list", ({ cursor }) => (cursor === "" ? { tools: second } : { tools: first, nextCursor: "" }));
    const run = await ask(tenant);
    expect(offered(tenant)).toEqual(["crm__a_b", "crm__long", "crm__nul__", ...OWN_TOOLS]);
    expect(JSON.stringify(tenant.model.requests[0].body).length).toBeLessThan(10_000);
    expect(await unavailable(tenant, run)).toEqual({
      crm__broken: expect.stringContaining("Its input"),
      crm: "Its tool a/b is left out, as another goes by the name crm__a_b.",
    });
  });

  const many = (count, description) =>
    Array.from({ length: count }, (_, index) => ({ name: `t${index}`, description, inputSchema: anyInput }));
  test.each([
    ["no list", { tools: "none" }, /not valid MCP/],
    ["pages without end", { tools: [], nextCursor: "more" }, /more than 20 pages/],
    ["too much", { tools: many(100, "x".repeat(4_000)) }, /over 300000 characters/],
  ])("that gives %s loses its tools", async (_name, listing, cause) => {
    const { mcp, tenant } = await scene({ text: "Hello." });
    mcp.answer("tools/list", () => listing);
    const run = await ask(tenant);
    expect([run.output, offered(tenant)]).toEqual(["Hello.", OWN_TOOLS]);
    expect((await unavailable(tenant, run)).crm).toMatch(cause);
  });

  test("has its content turned into results, and its bytes into the user's files", async () => {
    const { mcp, tenant } = await scene(call("crm__find"));
    const resultFor = async (answer) => {
      mcp.answer("tools/call", () => answer);
      return resultOf(tenant, await ask(tenant));
    };
    expect(await resultFor(said('{"id": 7}'))).toEqual({ id: 7 });
    expect(await resultFor(said('{"id": 12345678901234567890}'))).toBe('{"id": 12345678901234567890}');
    expect(await resultFor({ ...said("Seven."), structuredContent: { id: 7 } })).toEqual({ id: 7 });

    const { content } = await resultFor({
      content: [
        { type: "image", mimeType: "image/png", data: btoa("pixels") },
        { type: "resource", resource: { uri: "crm://7", text: "A note." } },
        { type: "resource_link", uri: "crm://8", name: "Eight" },
      ],
    });
    expect(content).toEqual([
      { type: "image", mimeType: "image/png", bytes: 6, file: expect.any(String) },
      { type: "resource", uri: "crm://7", text: "A note." },
      { type: "resource_link", uri: "crm://8", name: "Eight" },
    ]);
    expect(await tenant.ana.get(`/files/${content[0].file}`)).toMatchObject({ name: "crm__find-1.png", size: 6 });
  });

  test("is held to its output schema, but an effect that it confirmed has happened", async () => {
    const outputSchema = z.object({ total: z.number() });
    const addTools = (server) => {
      for (const name of ["sum", "pay"]) server.registerTool(name, { outputSchema }, () => said(""));
    };
    const both = { calls: [{ name: "crm__sum" }, { name: "crm__pay" }] };
    const { mcp, tenant } = await scene(both, { tools: { sum: { effect: "read" } } }, addTools);
    mcp.answer("tools/call", () => ({ content: [], structuredContent: { total: "many" } }));
    const run = await ask(tenant);
    expect(await tenant.calls(run.id)).toEqual([
      ["crm__sum", "error"],
      ["crm__pay", "ok"],
    ]);
    expect((await resultOf(tenant, run)).note).toContain("total must be number");
  });
});

test("a session is kept for its user alone, and opened again before a call if the server forgot it", async () => {
  const mcp = await startMcp(PREVIOUS);
  const tenant = await world.tenant(callThenTell(call(REMOVE)), withMcp({ url: mcp.url, approval: { by: [] } }));
  const runs = [await ask(tenant), await ask(tenant), await ask(tenant, "Go.", { user: "bia" })];
  const [first, second, other] = mcp.sent("tools/list").map(({ headers }) => headers["mcp-session-id"]);
  expect([second === first, other === first]).toEqual([true, false]);

  mcp.sessions.clear();
  await tenant.decide((await tenant.pending())[0].id);
  expect((await tenant.reaches(runs[0].id)).output).toContain("Removed 7");
  expect(mcp.sent()).toHaveLength(1);

  await world.restart();
  expect(mcp.sessions.size).toBe(0);
});

test("an answer that is interrupted is resumed, with no second call", async () => {
  const mcp = await startMcp(PREVIOUS);
  const tenant = await world.tenant(callThenTell(call(REMOVE)), withMcp({ url: mcp.url }));
  const stream = (response, text) => response.writeHead(200, { "content-type": "text/event-stream" }).end(text);
  mcp.intercept = ({ method, headers, response }) => {
    if (method === "tools/call") return stream(response, "id: 1\nretry: 10\ndata:\n\n");
    if (headers["last-event-id"] !== "1") return false;
    return stream(
      response,
      `data: ${JSON.stringify({ jsonrpc: "2.0", id: mcp.sent()[0].body.id, result: said("Done") })}\n\n`,
    );
  };
  expect(await resultOf(tenant, await ask(tenant))).toBe("Done");
  expect(mcp.sent()).toHaveLength(1);
});

test("a server that asks for more input is not sent the call again", async () => {
  const mcp = await startMcp();
  const tenant = await world.tenant(callThenTell(call(REMOVE)), withMcp({ url: mcp.url }));
  mcp.answer("tools/call", () => ({ resultType: "input_required", requestState: "again" }));
  expect(await resultOf(tenant, await ask(tenant))).toContain("asks for more input");
  expect(mcp.sent()).toHaveLength(1);
});

test("a server that was too slow once is not waited for, until it answers", async () => {
  const mcp = await startMcp();
  const tenant = await world.tenant(() => ({ text: "Hello." }), withMcp({ url: mcp.url, timeout: "4s" }));
  const back = deferred();
  mcp.intercept = () => back.promise;
  const cause = async () => (await unavailable(tenant, await ask(tenant)))?.crm;
  expect(await cause()).toBe("It gave no answer within 4000 ms.");
  expect(await cause()).toMatch(/^It has been failing/);
  await until(async () => (await cause()) === "It has been failing, so it was not waited for.", 30_000);

  back.resolve(false);
  await until(async () => (await cause()) === undefined, 30_000);
  expect(offered(tenant)).toContain("crm__find");
});

test("a server that is always slow has its list kept, for that user and that config", async () => {
  const mcp = await startMcp();
  const tenant = await world.tenant(() => ({ text: "Hello." }), withMcp({ url: mcp.url }));
  mcp.intercept = ({ method }) => method === "tools/list" && sleep(1_100, false);
  for (let turn = 0; turn < 3; turn++) await ask(tenant);
  expect([mcp.sent("tools/list").length, offered(tenant)]).toEqual([2, [REMOVE, "crm__find", ...OWN_TOOLS]]);

  mcp.intercept = undefined;
  await ask(tenant, "Go.", { user: "bia" });
  await tenant.apply((config) => Object.assign(config.tools.crm, { url: `${mcp.url}?v=2` }));
  await ask(tenant);
  expect(mcp.sent("tools/list")).toHaveLength(4);
});

test("streams that a server leaves open do not pile up", async () => {
  const mcp = await startMcp();
  const tenant = await world.tenant(callThenTell(call("crm__find")), withMcp({ url: mcp.url }));
  mcp.intercept = ({ method, body, response }) => {
    if (method !== "tools/call") return false;
    const answer = { jsonrpc: "2.0", id: body.id, result: { resultType: "complete", ...said("Found") } };
    response.writeHead(200, { "content-type": "text/event-stream" }).write(`data: ${JSON.stringify(answer)}\n\n`);
    return true;
  };
  for (let turn = 0; turn < 2; turn++) expect((await ask(tenant)).output).toContain("Found");
  await until(() => mcp.sent()[0].response.closed);
});

test("a server's tools can be one another's lookup and undo, also after a restart", async () => {
  const inputSchema = z.object({ id: z.string().meta({ "x-mcp-header": "Contact" }) });
  const mcp = await startMcp(CURRENT, (server) => server.registerTool("restore", { inputSchema }, () => said("Back")));
  const input = { id: { expr: "input.id" } };
  const remove = {
    lookup: { tool: "crm__find", input },
    allow: 'lookup == "Contact 7"',
    undo: { tool: "crm__restore", input },
  };
  const tools = { find: { effect: "read" }, restore: {}, "contacts.remove": remove };
  const script = callThenTell(calls([REMOVE, "7"], [REMOVE, "8"]));
  const tenant = await world.tenant(script, withMcp({ url: mcp.url, tools }));
  const run = await ask(tenant);
  expect(mcp.removed).toEqual(["7"]);

  await world.restart();
  const undo = await tenant.admin.post(`/runs/${run.id}/undo`, {});
  expect(await tenant.calls(undo.id)).toEqual([["crm__restore", "ok"]]);
  expect(mcp.sent().at(-1).headers["mcp-param-contact"]).toBe("7");
});

test("a result tightens the gate, unless the config trusts the server", async () => {
  const mcp = await startMcp();
  const script = callThenTell(calls(["crm__find", "7"], ["refund", "7"]));
  const tenant = await world.tenant(script, withMcp({ url: mcp.url }));
  expect((await ask(tenant)).status).toBe("waiting");
  expect(await tenant.pending()).toMatchObject([{ tool: "refund", afterUntrusted: true }]);

  await tenant.apply((config) => Object.assign(config.tools.crm, { untrusted: false }));
  expect((await ask(tenant)).status).toBe("ended");
});

test("a role gets a whole server or single tools, and the session's list says so", async () => {
  const mcp = await startMcp();
  const narrow = (config) => {
    config.roles.customer.tools = ["crm__find"];
    config.roles.guest = { agents: ["support"] };
  };
  const tenant = await world.tenant(callThenTell(call(REMOVE)), all(withMcp({ url: mcp.url }), narrow));
  const toolsOf = async (user, client = tenant.admin) =>
    client.get(`/sessions/${(await tenant.session(user)).id}/tools`);

  await tenant.admin.put("/users/gil", { roles: ["guest"] });
  expect((await toolsOf("gil")).withheld).toContainEqual({ name: "crm", reason: "role" });
  await ask(tenant, "Go.", { user: "gil" });
  expect(mcp.requests).toEqual([]);

  expect(await tenant.calls((await ask(tenant)).id)).toEqual([[REMOVE, "denied"]]);
  expect(await toolsOf("ana")).toMatchObject({
    data: [{ name: "crm__find", description: "Finds a contact.", effect: "read" }],
    withheld: expect.arrayContaining([{ name: REMOVE, reason: "role" }]),
  });
  await tenant.manager();
  expect((await toolsOf("maria")).data).toContainEqual({
    name: REMOVE,
    description: "Removes one.",
    effect: "irreversible",
  });

  await mcp.stop();
  expect(await toolsOf("ana")).toMatchObject({ data: [], unavailable: { crm: expect.stringContaining("connect") } });
  expect(await toolsOf("ana", tenant.ana)).toEqual({ data: [], nextCursor: null });
});

test("the address guard applies", async () => {
  const mcp = await startMcp();
  const tenant = await world.tenant(() => ({ text: "Hello." }), withMcp({ url: mcp.url }));
  await world.restart({ ARREIO_EGRESS_ALLOW: new URL(tenant.model.url).host });
  const run = await ask(tenant);
  await world.restart();
  expect((await unavailable(tenant, run)).crm).toContain("ARREIO_EGRESS_ALLOW");
  expect(await eventsOf(tenant, run.id, "alert.raised")).toHaveLength(1);
  expect(mcp.requests).toEqual([]);
});

const url = "https://crm.example.com/mcp";
test.each([
  [{}, "tools.crm: must have either url or stdio"],
  [{ url, approval: undefined }, "tools.crm.approval: is required for an irreversible tool"],
  [{ url: "ftp://crm" }, "tools.crm.url: must be an http or https URL"],
  [{ url, command: "sh" }, "command"],
  [{ stdio: "notes" }, "tools.crm.stdio: is not a server that the operator has defined"],
  [{ url, headers: { "Mcp-Session-Id": "1" } }, "Mcp-Session-Id: is a header that Arreio sets itself"],
  [{ url, oauth: {}, headers: { Authorization: "x" } }, "Authorization: is a header that Arreio sets itself"],
  [{ url, oauth: { clientId: "a", clientSecret: { secret: "b" } } }, "clientSecret: needs clientId, and issuer"],
])("the config %j is refused", async (keys, problem) => {
  expect(await configProblems(await world.tenant(), withMcp(keys))).toEqual([expect.stringContaining(problem)]);
});
