import { sequence, until } from "@arreio/testkit";
import { expect, test, vi } from "vitest";
import { formOf, upload } from "./support/files.ts";
import { startMcp, withMcp } from "./support/mcp.ts";
import { browser, protect } from "./support/oauth.ts";
import { addWhatsApp } from "./support/whatsapp.ts";
import { call, callThenTell, openSession, useWorld } from "./support/world.ts";

const world = useWorld();

/** An address or a signature is the credential, which the tests of callbacks, artifacts, consents and channels try. */
const SIGNED = /^\/v1\/(callbacks|pages|hooks)\//;
const OPEN_ROUTES = ["/healthz", "/readyz", "/openapi.json", "/config.schema.json"];
/** What belongs to another user is answered as what does not exist. */
const OWNED = /^\/v1\/((sessions|runs|approvals|memories|files|artifacts|connections)\/:id|users\/:id\/export)/;
/** Only admins get these, whoever's the run is. */
const EXPLAINED = /^\/v1\/runs\/:id\/(trace|steps|case)/;
const LISTS = /^\/v1\/(sessions|runs|approvals|memories|files|artifacts|connections)$/;
/** A collection that is not for the caller's roles is hidden too. */
const KNOWLEDGE = /^(GET .*\/documents|POST .*\/search)/;

/** These are for any user. The thread's id that they are given is Ana's too, and must name another session. */
const CHATS = /^\/v1\/(agents|models|chat|mcp|me|tickets|ws)\b/;

/** Every route that the router knows, documented or not. */
function routeTable() {
  const parents = [];
  return world.server.app
    .printRoutes({ commonPrefix: false })
    .split("\n")
    .flatMap((line) => {
      const [, indent, piece, methods] = /^(.*?)[├└]── (\S+) \((.*)\)$/.exec(line) ?? [];
      if (!piece) return [];
      parents.length = indent.length / 4;
      parents.push(piece);
      return methods.split(", ").map((method) => ({ method, path: parents.join("") }));
    })
    .filter(({ path }) => !OPEN_ROUTES.includes(path) && !/^\/(docs|console)/.test(path) && !SIGNED.test(path));
}

const TEXT = { type: "text", text: "Hi." };
/** A valid body for each route that takes one, so that a refusal is never for the body's sake. */
const BODIES = {
  "POST /v1/sessions/:id/runs": { input: "Hi." },
  "POST /v1/sessions/:id/messages": { text: "Hi." },
  "POST /v1/sessions": { agent: "support" },
  "POST /v1/sessions/:id/fork": { afterRun: crypto.randomUUID() },
  "POST /v1/approvals/:id/decision": { approved: true },
  "POST /v1/runs/:id/feedback": { rating: "up" },
  "POST /v1/memories": { scope: "user", text: "Likes tea." },
  "PATCH /v1/memories/:id": { text: "Likes tea." },
  "PATCH /v1/rules/:id": { text: "Be brief." },
  "PUT /v1/knowledge/:collection/documents/:id": { text: "Public." },
  "POST /v1/knowledge/:collection/search": { query: "private" },
  "POST /v1/signals": { name: "paid", key: "7" },
  "POST /v1/tokens": { user: "ana" },
  "POST /v1/runs/:id/claims": { callId: "a" },
  "POST /v1/runs/:id/results": { callId: "a" },
  "POST /v1/agents/:name/ai-sdk": { id: "chat", messages: [{ id: "a", role: "user", parts: [TEXT] }] },
  "POST /v1/agents/:name/ag-ui": { threadId: "chat", runId: "a", messages: [] },
  "POST /v1/chat/completions": { model: "support", messages: [{ role: "user", content: "Hi." }] },
  "PUT /v1/users/:id": { attributes: {} },
  "PUT /v1/users/:id/credentials/:name": { value: "Private" },
  "POST /v1/runs/:id/credentials": { credentials: { erp: "Private" } },
};

async function anasThings() {
  const mcp = await startMcp();
  await protect(mcp);
  const tenant = await world.tenant(undefined, (config) => {
    config.agents.support.tools.push("publish_artifact");
    withMcp({ url: mcp.url, oauth: {} })(config);
    config.tools.refund.approval = { by: ["manager"] };
    config.knowledge = { staff: { roles: ["manager"] } };
  });
  const make = async (wanted, session) => {
    tenant.model.script = callThenTell(wanted);
    return session.say("Private.");
  };
  const consenting = await make(call("crm", {}), await tenant.session());
  await browser("ana").connect(consenting.waitingFor[0].url);
  await tenant.reaches(consenting.id);
  const page = { title: "Private", html: "<p>", queries: { order: { tool: "get_order", input: { id: "7" } } } };
  const published = await make(call("publish_artifact", page), await tenant.session());
  const session = await tenant.session("ana", { externalId: "chat" });
  const run = await make(call("refund"), session);
  tenant.model.script = ({ messages }) => ({ text: JSON.stringify(messages) });
  const [key] = (await tenant.admin.get("/keys")).data;
  const feedback = await tenant.ana.post(`/runs/${run.id}/feedback`, { rating: "down", rule: "Private rule." });
  await tenant.admin.put("/knowledge/staff/documents/a", { text: "Private." });
  const form = await formOf(["file", "Mine.", "mine.txt"]);
  await addWhatsApp(world, tenant);
  const dialled = await tenant.ana.post("/sessions", { agent: "support", channel: "zap", to: "15550001111" });
  await tenant.admin.post(`/sessions/${dialled.id}/messages`, { template: "hello", params: ["Private"] });
  const ids = {
    deliveries: (await until(async () => (await tenant.admin.get("/deliveries")).data[0])).id,
    memories: (await tenant.ana.post("/memories", { scope: "user", text: "Private." })).id,
    rules: feedback.ruleId,
    files: await upload(tenant.ana, "Private.txt", "Private."),
    artifacts: JSON.parse(published.output).id,
    queries: "order",
    connections: (await tenant.ana.get("/connections")).data[0].id,
    knowledge: "staff",
    documents: "a",
    sessions: session.id,
    runs: run.id,
    approvals: run.waitingFor[0].id,
    keys: key.id,
    users: "ana",
    tenants: tenant.id,
    versions: 1,
    secrets: "a",
    credentials: "a",
    bases: "a",
    flags: "a",
    agents: "support",
    models: "support",
    "ai-sdk": "chat",
    steps: 1,
    evals: (await tenant.admin.post("/evals", { name: "Private", traffic: { windows: [{}] } })).id,
  };
  const request = (client, { method, path }) => {
    const filled = path.replace(/([\w-]+)\/:\w+/g, (_, kind) => {
      if (!(kind in ids)) throw new Error(`Give this test one of Ana's ${kind}, for ${path}.`);
      return `${kind}/${ids[kind]}`;
    });
    if (`${method} ${path}` === "POST /v1/files") return client.send(method, path, ...form);
    return client.send(
      method,
      // The client puts /v1 before any other path.
      filled.startsWith("/v1") ? filled : `/v1/..${filled}`,
      method === "GET" || method === "DELETE" ? undefined : (BODIES[`${method} ${path}`] ?? {}),
    );
  };
  return { tenant, session, request };
}

test("every route needs a valid credential", async () => {
  const { tenant, request } = await anasThings();
  const { key: revoked, id } = await tenant.admin.post("/keys", { kind: "admin" });
  await tenant.admin.using(revoked).get("/keys");
  await tenant.admin.delete(`/keys/${id}`);
  const { token } = await tenant.admin.post("/tokens", { user: "ana" });
  const [header, payload] = token.split(".");
  const unsigned = `${Buffer.from('{"alg":"none"}').toString("base64url")}.${payload}.`;

  expect(routeTable().length).toBeGreaterThan(30);
  for (const route of routeTable()) {
    for (const credential of [undefined, "wrong", revoked, `${header}.${payload}.AAAA`, unsigned]) {
      expect((await request(tenant.admin.using(credential), route)).status, route.path).toBe(401);
    }
  }
});

test("no route gives one user another's things, or an admin's powers", async () => {
  const { tenant, session, request } = await anasThings();
  const { token } = await tenant.admin.post("/tokens", { user: "bia" });
  const { key: service } = await tenant.admin.post("/keys", { kind: "service" });

  for (const bia of [tenant.admin.using(token), tenant.admin.as("bia"), tenant.admin.using(service).as("bia")]) {
    for (const route of routeTable()) {
      const { status, text } = await request(bia, route);
      const name = `${route.method} ${route.path}`;
      if (EXPLAINED.test(route.path)) expect(status, name).toBe(403);
      else if (OWNED.test(route.path) || KNOWLEDGE.test(name)) expect(status, name).toBe(404);
      else if (LISTS.test(route.path) || CHATS.test(route.path))
        expect(text, name).not.toMatch(new RegExp(`${session.id}|Private`));
      // A key's signal reaches only the runs of the user that it names.
      else if (route.path === "/v1/signals" && bia.key !== token) expect(text).toBe('{"buffered":true}');
      else expect(status, name).toBe(403);
    }
  }
  expect(await session.messages()).toHaveLength(1);
  expect(await tenant.pending()).toHaveLength(2);
});

test("no route gives one tenant another's things", async () => {
  const { tenant, session, request } = await anasThings();
  const other = await world.tenant();
  for (const client of [other.admin, other.ana]) {
    for (const route of routeTable().filter(({ method }) => method !== "PUT")) {
      const { status, text } = await request(client, route);
      if (
        /^\/v1\/(sessions|runs|approvals|keys|tenants|deliveries|memories|rules|files|artifacts|connections|evals)\/:id/.test(
          route.path,
        )
      )
        expect([403, 404], route.path).toContain(status);
      expect(text).not.toMatch(new RegExp(`${session.id}|Private`));
    }
  }
  expect((await other.admin.with({ "arreio-tenant": tenant.id }).send("GET", "/sessions")).status).toBe(403);
  expect(await session.messages()).toHaveLength(1);
  expect(await tenant.pending()).toHaveLength(2);
});

test("a service key must name a user, and has no way to an admin's rights", async () => {
  const tenant = await world.tenant();
  await tenant.admin.put("/users/boss", { roles: ["admin"] });
  const service = tenant.admin.using((await tenant.admin.post("/keys", { kind: "service" })).key);

  expect((await service.send("GET", "/sessions")).body.code).toBe("user_required");
  expect((await service.as("boss").send("GET", "/sessions")).status).toBe(403);
  expect((await service.send("POST", "/tokens", { user: "boss" })).status).toBe(403);
  expect((await service.send("PUT", "/users/ana", { roles: ["manager"] })).status).toBe(403);
  expect((await service.send("PUT", "/users/boss", { attributes: {} })).status).toBe(403);
  expect(await service.put("/users/ana", { attributes: { tier: "gold" } })).toMatchObject({ roles: ["customer"] });

  const ana = service.using((await service.post("/tokens", { user: "ana" })).token);
  await ana.get("/sessions");
  await tenant.admin.put("/users/ana", { roles: ["admin"] });
  expect((await ana.send("GET", "/keys")).status).toBe(401);
});

test("an admin reads any session of the tenant, but cannot speak in it as themselves", async () => {
  const tenant = await world.tenant();
  await tenant.admin.put("/users/boss", { roles: ["admin"] });
  const session = await tenant.session();
  expect((await tenant.admin.as("boss").get(`/sessions/${session.id}`)).user).toBe("ana");
  expect((await tenant.admin.as("boss").send("POST", session.runs, { input: "Hi." })).status).toBe(403);
});

test("a token expires, keeps to its agent, and dies with its tenant", async () => {
  const tenant = await world.tenant(undefined, (config) => {
    config.agents.sales = config.agents.support;
    config.roles.customer.agents.push("sales");
  });
  const support = await tenant.session();
  const { token } = await tenant.admin.post("/tokens", { user: "ana", agent: "sales", ttl: "10m" });
  const ana = tenant.admin.using(token);
  await openSession(ana, { agent: "sales" });
  expect((await ana.send("POST", "/sessions", { agent: "support" })).status).toBe(403);
  expect((await ana.send("GET", `/sessions/${support.id}`)).status).toBe(404);
  expect((await ana.get("/sessions")).data.map(({ agent }) => agent)).toEqual(["sales"]);

  vi.setSystemTime(Date.now() + 11 * 60_000);
  const late = await ana.send("GET", "/sessions").finally(() => vi.useRealTimers());
  expect(late).toMatchObject({ status: 401, body: { code: "token_expired" } });

  await world.operator.delete(`/tenants/${tenant.id}`);
  await world.operator.post("/tenants", { id: tenant.id });
  expect((await ana.send("GET", "/sessions")).status).toBe(401);
  expect((await tenant.admin.send("GET", "/sessions")).status).toBe(401);
});

test("a role decides which agents a user may talk to, at every message", async () => {
  const tenant = await world.tenant();
  const session = await tenant.session();
  await tenant.admin.put("/users/ana", { roles: [] });
  expect((await tenant.ana.send("POST", "/sessions", { agent: "support" })).status).toBe(403);
  expect((await tenant.ana.send("POST", session.runs, { input: "Hi." })).status).toBe(403);
});

test("browsers are let in only from the tenant's own origins", async () => {
  const tenant = await world.tenant(sequence({ text: "Hi." }), (config) => {
    config.cors = { origins: ["https://shop.example"] };
  });
  const allowed = ({ headers }) => headers.get("access-control-allow-origin");
  const shop = tenant.ana.with({ origin: "https://shop.example" });
  const preflight = await shop
    .using(undefined)
    .send("OPTIONS", "/sessions", undefined, { origin: "https://shop.example" });
  expect([preflight.status, allowed(preflight)]).toEqual([204, "https://shop.example"]);
  const { response, done } = await (await openSession(shop)).stream("Hi.");
  expect(allowed(response)).toBe("https://shop.example");
  await done;

  const stranger = await tenant.ana
    .with({ origin: "https://other.example" })
    .send("POST", "/sessions", { agent: "support" });
  expect([stranger.status, allowed(stranger)]).toEqual([403, null]);
  expect((await tenant.ana.get("/sessions")).data).toHaveLength(1);
});
