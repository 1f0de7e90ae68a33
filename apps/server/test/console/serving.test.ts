import { expect, test } from "vitest";
import { OPERATOR_KEY, useWorld } from "../support/world.ts";

const world = useWorld();

test("every address of the console gives its page, under a CSP with a nonce of its own", async () => {
  const nonces = new Set();
  for (const path of ["/console", "/console/", "/console/runs/1?view=x"]) {
    const response = await fetch(world.url + path);
    const policy = response.headers.get("content-security-policy");
    const [, nonce] = /'nonce-(\w{32})'/.exec(policy);
    expect(policy).toMatch(/^default-src 'none'; script-src 'self';.*frame-ancestors 'none'$/);
    expect(policy).not.toMatch(/unsafe|http|\*/);
    expect(await response.text()).toContain(`nonce="${nonce}"`);
    nonces.add(nonce);
  }
  expect(nonces.size).toBe(3);
});

test("its files are compressed and kept for good, and nothing beside them is served", async () => {
  const [script] = /\/console\/assets\/[^"]+\.js/.exec(await (await fetch(`${world.url}/console`)).text());
  expect(Object.fromEntries((await fetch(world.url + script)).headers)).toMatchObject({
    "content-encoding": "gzip",
    "content-type": expect.stringContaining("javascript"),
    "cache-control": expect.stringContaining("immutable"),
  });
  expect((await fetch(`${world.url}/console/assets/gone.js`)).status).toBe(404);
  expect([403, 404]).toContain((await fetch(`${world.url}/console/assets/..%2f..%2farreio.js`)).status);
});

test("a caller can ask who it is", async () => {
  const tenant = await world.tenant(undefined, (config) => {
    config.agents.support.policy = { staff: ["manager"] };
  });
  await tenant.manager();
  const maria = tenant.admin.using((await tenant.admin.post("/tokens", { user: "maria" })).token);
  const me = { tenant: tenant.id, user: null, roles: [], admin: true, staffOf: [] };
  expect(await tenant.admin.get("/me")).toEqual({ ...me, credential: "admin" });
  expect(await maria.get("/me")).toEqual({
    ...me,
    credential: "token",
    user: "maria",
    roles: ["manager"],
    admin: false,
    staffOf: ["support"],
  });
});

test("a config is checked as it would be applied, with lines, and is not stored", async () => {
  const { admin, config } = await world.tenant();
  const bad = "agents:\n  a:\n    instructions: Hi.\n    tools: [missing]\n";
  const [checked, applied] = [await admin.send("POST", "/config/check", bad), await admin.send("PUT", "/config", bad)];
  expect(checked.body).toEqual(applied.body);
  expect(checked.body.errors).toContainEqual(expect.objectContaining({ line: 4 }));
  expect((await admin.send("POST", "/config/check", { ...config, flags: { a: true } })).status).toBe(204);
  expect((await admin.get("/config")).version).toBe(1);
});

test("users are found by the start of their id, and audit entries by their action", async () => {
  const { admin } = await world.tenant();
  for (const id of ["a%1", "ab", "b"]) await admin.put(`/users/${encodeURIComponent(id)}`, {});
  const ids = async (prefix) =>
    (await admin.get(`/users?prefix=${encodeURIComponent(prefix)}`)).data.map(({ id }) => id);
  expect([(await ids("a")).sort(), await ids("a%")]).toEqual([["a%1", "ab"], ["a%1"]]);
  const actions = async (action) => (await admin.get(`/audit?action=${action}`)).data.map((entry) => entry.action);
  expect([await actions("config"), await actions("config.put"), await actions("conf")]).toEqual([
    ["config.put"],
    ["config.put"],
    [],
  ]);
});

test("the operator's repeats of one read are one audit entry, and all else is its own", async () => {
  const tenant = await world.tenant();
  const operator = tenant.admin.using(OPERATOR_KEY).with({ "arreio-tenant": tenant.id });
  for (const _ of [1, 2]) {
    await operator.get("/approvals");
    await operator.get("/approvals?status=pending");
    await operator.as("ana").get("/approvals");
    await operator.as("ana").post("/sessions", { agent: "support" });
  }
  const { data } = await tenant.admin.get("/audit?action=operator.request");
  expect(data.map(({ target }) => target).sort()).toEqual([
    ...Array(3).fill("GET /v1/approvals"),
    ...Array(2).fill("POST /v1/sessions"),
  ]);
});

test("runs and sessions are found by what their user wrote", async () => {
  const tenant = await world.tenant(() => ({ text: "An answer." }));
  const session = await tenant.session();
  const runs = [await session.say('Cadê o "PEDIDO" 100%?\u0000'), await session.say("Thanks.")];
  await (await tenant.session("bia")).say("Other.");
  const found = async (list, text, client = tenant.admin) =>
    (await client.get(`/${list}?${new URLSearchParams({ text })}`)).data.map(({ id }) => id);
  expect(await found("runs", 'ê o "pedido" 100%')).toEqual([runs[0].id]);
  expect(await found("sessions", "thanks")).toEqual([session.id]);
  for (const text of ["_", "support", "\u0000x"]) expect(await found("runs", text)).toEqual([]);
  expect(await found("sessions", "other", tenant.ana)).toEqual([]);
});
