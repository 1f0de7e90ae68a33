import { until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { CURRENT, PREVIOUS, said, startMcp, withMcp } from "./support/mcp.ts";
import { browser, connectThen, protect } from "./support/oauth.ts";
import { ask, eventsOf } from "./support/scenes.ts";
import { call, deferred, useWorld, withTool } from "./support/world.ts";

const world = useWorld();
const REMOVE = "crm__contacts_remove";

async function scene({ revision = CURRENT, wanted = call("crm__find"), keys = {}, ...options } = {}) {
  const mcp = await startMcp(revision);
  const auth = await protect(mcp, options);
  const tenant = await world.tenant(connectThen(wanted), withMcp({ url: mcp.url, oauth: {}, ...keys }));
  /** A run that waits for consent, and its link. */
  async function waiting(user = "ana") {
    const run = await ask(tenant, "Go.", { user });
    expect(run).toMatchObject({ status: "waiting", waitingFor: [{ kind: "consent" }] });
    return { id: run.id, link: run.waitingFor[0].url, output: async () => (await tenant.reaches(run.id)).output };
  }
  async function connect(user = "ana") {
    const run = await waiting(user);
    expect((await browser(user).connect(run.link)).text).toContain("Your account is connected");
    return run.output();
  }
  const connections = async (client = tenant.admin) => (await client.get("/connections")).data;
  return { mcp, auth, tenant, waiting, connect, connections };
}

describe.each([CURRENT, PREVIOUS])("on %s", (revision) => {
  test("a run waits for consent, through a restart, and goes on with the server's tools", async () => {
    const { tenant, waiting } = await scene({ revision });
    const run = await waiting();
    await world.restart({ PORT: new URL(world.url).port });
    await browser("ana").connect(run.link);

    expect(await run.output()).toContain("Contact 7");
    expect(await tenant.calls(run.id)).toEqual([
      ["crm", "ok"],
      ["crm__find", "ok"],
    ]);
    expect(await tenant.calls((await ask(tenant)).id)).toEqual([["crm__find", "ok"]]);
  });

  test("two users at once each send their own token", async () => {
    const { mcp, auth, tenant, connect } = await scene({ revision });
    await connect("ana");
    await connect("bia");
    expect(auth.clients.size).toBe(1);

    await tenant.apply((config) => Object.assign(config.tools.crm.tools.find, { bind: { id: { expr: "user.id" } } }));
    const users = ["ana", "bia", "ana", "bia"];
    const together = deferred();
    mcp.requests.length = 0;
    mcp.intercept = ({ method }) => {
      if (mcp.sent().length === users.length) together.resolve(false);
      return method === "tools/call" && together.promise;
    };
    await Promise.all(users.map((user) => ask(tenant, "Go.", { user })));
    const sent = mcp.sent().map(({ person, body }) => `${person} for ${body.params.arguments.id}`);
    expect(sent.toSorted()).toEqual(["ana for ana", "ana for ana", "bia for bia", "bia for bia"]);
  });

  test("an approved effect whose token was revoked waits for consent, and happens once", async () => {
    const { mcp, auth, tenant, waiting } = await scene({
      revision,
      wanted: call(REMOVE),
      keys: { approval: { by: [] } },
    });
    const run = await waiting();
    await browser("ana").connect(run.link);
    const approval = await until(async () => (await tenant.pending())[0]);
    auth.revokeAll();
    await tenant.decide(approval.id);
    const link = await until(async () => (await tenant.admin.get(`/runs/${run.id}`)).waitingFor?.[0].url);
    expect(mcp.removed).toEqual([]);

    await browser("ana").connect(link);
    expect(await run.output()).toContain("Removed 7");
    expect([mcp.removed, await tenant.pending()]).toEqual([["7"], []]);
  });

  test("runs that find a token refused at once spend the refresh token once", async () => {
    const { auth, tenant, connect } = await scene({ revision });
    await connect();
    for (const round of [1, 2]) {
      auth.accessTokens.clear();
      const runs = await Promise.all([ask(tenant), ask(tenant), ask(tenant)]);
      expect(runs.map(({ output }) => output)).toEqual(Array(3).fill(expect.stringContaining("Contact 7")));
      expect(auth.refreshes()).toBe(round);
    }
  });
});

test("the page says who is connecting what, as text", async () => {
  const { mcp, auth, tenant, waiting } = await scene();
  const { text, headers } = await browser().open((await waiting("<b>ana</b>")).link);
  for (const fact of [
    tenant.id,
    "&#60;b&#62;ana",
    `crm, at ${new URL(mcp.url).host}`,
    new URL(auth.origin).host,
    "crm:read",
  ])
    expect(text).toContain(fact);
  expect(text).not.toContain("<b>");
  expect(headers.get("content-security-policy")).toContain("frame-ancestors 'none'");
  expect(headers.get("set-cookie")).toContain("HttpOnly; SameSite=Lax");
});

test("an answer counts only in the browser that saw the page, and only once", async () => {
  const { auth, waiting, connections } = await scene();
  const run = await waiting();
  const [ana, bia] = [browser("ana"), browser("bia")];
  expect((await bia.open(run.link, "POST")).status).toBe(403);
  const signIn = await ana.toSignIn(run.link);
  await bia.open(run.link);
  expect((await bia.open(run.link, "POST", { "sec-fetch-site": "same-site" })).status).toBe(403);
  expect((await bia.open(await bia.signIn(signIn))).status).toBe(403);
  expect([auth.issued, await connections()]).toEqual([[], []]);

  const answer = await ana.signIn(signIn);
  const pages = await Promise.all([ana.open(answer), ana.open(answer)]);
  expect(pages.map(({ status }) => status).toSorted()).toEqual([200, 410]);
  expect(await run.output()).toContain("Contact 7");
  expect([(await ana.open(run.link)).status, (await ana.open(`${run.link}x`)).status]).toEqual([410, 410]);
});

test("one consent wakes every run that waits for that account", async () => {
  const { tenant, waiting } = await scene();
  const [first, second, other] = [await waiting(), await waiting(), await waiting("bia")];
  await browser("ana").connect(second.link);
  for (const run of [first, second]) expect(await run.output()).toContain("Contact 7");
  expect((await tenant.admin.get(`/runs/${other.id}`)).status).toBe("waiting");
});

test.each([
  [
    "declines on our page",
    /user declined/,
    (ana, link) => ana.open(link).then(() => ana.open(`${link}?decline`, "POST")),
  ],
  ["refuses at the sign-in", /user declined/, (_ana, link) => browser().connect(link)],
  [
    "comes back from another issuer",
    /did not come from the authorization server/,
    async (ana, link) =>
      ana.open((await ana.signIn(await ana.toSignIn(link))).replace(/iss=.*/, "iss=https://other.test")),
  ],
])("the call ends if the user %s", async (_name, result, act) => {
  const { auth, tenant, waiting } = await scene();
  const run = await waiting();
  expect((await act(browser("ana"), run.link)).text).toContain("Nothing was connected");
  expect(await run.output()).toMatch(result);
  expect([await tenant.calls(run.id), auth.issued]).toEqual([[["crm", "error"]], []]);
});

test("an effect that gets no consent in time ends as an error, and not in doubt", async () => {
  const { mcp, auth, tenant } = await scene({ wanted: call(REMOVE), keys: { oauth: { timeout: "1s" } } });
  auth.scopeFor = ({ method }) => method === "tools/call" && "crm:write";
  const { id } = await ask(tenant);
  expect((await tenant.reaches(id)).output).toMatch(/timed out at .*, with no consent/);
  expect([await tenant.calls(id), await tenant.pending(), mcp.removed]).toEqual([[[REMOVE, "error"]], [], []]);
  const [waited] = await eventsOf(tenant, id, "run.waiting");
  expect((await browser("ana").open(waited.for[0].url)).status).toBe(410);
});

test("a call that needs more rights asks for them, beside those that were given", async () => {
  const { mcp, auth, tenant, waiting, connections } = await scene({ wanted: call(REMOVE) });
  auth.scopeFor = ({ method }) => (method === "tools/call" ? "crm:write" : "crm:read");
  const run = await waiting();
  await browser("ana").connect(run.link);
  const second = await until(async () => (await eventsOf(tenant, run.id, "run.waiting"))[1]);
  await browser("ana").connect(second.for[0].url);
  expect(await run.output()).toContain("Removed 7");
  expect([mcp.removed, (await connections())[0].scopes]).toEqual([["7"], ["crm:read", "crm:write"]]);
});

test("a token is renewed before it expires, and an outage there costs no connection", async () => {
  const { mcp, auth, tenant, connect } = await scene();
  auth.lifetime = 0.001;
  await connect();
  expect(auth.refreshes()).toBeGreaterThan(0);

  auth.beforeToken = () => [503, { error: "temporarily_unavailable" }];
  const [{ unavailable }] = await eventsOf(tenant, (await ask(tenant)).id, "tools.discovered");
  expect(unavailable.crm).toContain("did not renew the user's token (temporarily_unavailable)");
  auth.beforeToken = undefined;
  expect((await ask(tenant)).output).toContain("Contact 7");
  expect(mcp.sent().at(-1).headers.authorization).toBe(`Bearer ${auth.issued.at(-1).access_token}`);
});

test("a client from the config is used as it is, with its secret", async () => {
  const { auth, tenant, connect } = await scene({ metadata: { registration_endpoint: undefined } });
  expect((await ask(tenant)).output).toContain("Set oauth.clientId");

  const redirect_uris = [`${world.url}/v1/pages/${tenant.id}/mcp/callback`];
  auth.clients.set("ours", { client_secret: "client-secret", redirect_uris });
  await tenant.admin.put("/secrets/crm", { value: "client-secret" });
  await tenant.apply(
    withTool("crm", { oauth: { clientId: "ours", clientSecret: { secret: "crm" }, issuer: auth.origin } }),
  );
  expect(await connect()).toContain("Contact 7");
});

test.each([
  [{ metadata: { code_challenge_methods_supported: undefined } }, /PKCE/],
  [{ metadata: { issuer: "https://other.test" } }, /no valid metadata under its own name/],
  [{ metadata: { authorization_endpoint: "http://sign-in.test/" } }, /needs https/],
  [{ resource: "https://bank.test/mcp" }, /meant for another address/],
])("no link is handed out for %j", async (options, why) => {
  const { auth, tenant } = await scene(options);
  expect((await ask(tenant)).output).toMatch(why);
  expect(auth.clients.size).toBe(0);
});

test("OAuth's own requests pass the address guard", async () => {
  const { mcp, auth, tenant } = await scene();
  await world.restart({ ARREIO_EGRESS_ALLOW: [tenant.model.url, mcp.url].map((url) => new URL(url).host).join() });
  const { output } = await ask(tenant);
  await world.restart();
  expect(output).toContain(`${new URL(auth.origin).host} is not a public address`);
});

test("neither a token nor a link follows the config to another address", async () => {
  const { tenant, waiting, connect } = await scene();
  await connect();
  const before = await waiting("bia");
  const other = await startMcp();
  await protect(other);
  await tenant.apply(withTool("crm", { url: other.url }));

  await waiting();
  expect(other.requests.length).toBeGreaterThan(0);
  expect(other.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
  expect((await browser("bia").open(before.link)).status).toBe(410);
  expect(await before.output()).toContain("settings have changed");
});

test("tokens are in no table, result or export, and go with their user", async () => {
  const { mcp, auth, tenant, waiting, connect, connections } = await scene();
  await connect();
  await waiting("bia");
  mcp.answer("tools/call", () => said(`You are ${auth.issued[0].access_token}`));
  expect((await ask(tenant)).output).toContain("You are [secret]");

  const exported = await tenant.admin.get("/users/ana/export");
  expect(exported.connections).toEqual(await connections());
  const tables = await tenant.sql("select tablename from pg_tables where schemaname = current_schema");
  const rows = await Promise.all(tables.map(({ tablename }) => tenant.sql(`select t::text from ${tablename} t`)));
  const everything = JSON.stringify([rows, exported]);
  expect(everything).toContain(auth.origin);
  expect(everything).not.toMatch(/(access|refresh|secret)-[0-9a-f]{8}/);

  expect((await tenant.admin.delete("/users/ana")).erased).toMatchObject({ connections: 1 });
  await tenant.admin.delete("/users/bia");
  expect(await tenant.sql("select id from mcp_connections union select id from mcp_consents")).toEqual([]);
  expect(JSON.stringify(await tenant.admin.get("/audit"))).not.toMatch(/\bana\b/);
});

test("users list and remove their own connections, and no other's", async () => {
  const { mcp, auth, tenant, waiting, connect, connections } = await scene();
  await connect("ana");
  await connect("bia");
  const [own, ...others] = await connections(tenant.ana);
  expect(own).toMatchObject({ user: "ana", server: "crm", url: mcp.url, issuer: auth.origin, scopes: ["crm:read"] });
  expect([others, (await tenant.ana.get("/connections?user=bia")).data]).toEqual([[], []]);
  const { data, nextCursor } = await tenant.admin.get("/connections?limit=1");
  expect([data[0].user, (await tenant.admin.get(`/connections?cursor=${nextCursor}`)).data]).toEqual(["bia", [own]]);

  for (const id of [data[0].id, "nonsense"])
    expect((await tenant.ana.send("DELETE", `/connections/${id}`)).status).toBe(404);
  await tenant.ana.delete(`/connections/${own.id}`);
  expect(await connections()).toEqual(data);
  await waiting();
});

test("someone who reads a session to decide an approval gets no consent link", async () => {
  const { tenant } = await scene();
  await tenant.apply(withTool("refund", { approval: { by: ["manager"] } }));
  const session = await tenant.session();
  const { script } = tenant.model;
  tenant.model.script = () => call("refund");
  await session.say("Refund it.");
  tenant.model.script = script;
  const run = await session.say("Find it.");
  const link = run.waitingFor.find(({ kind }) => kind === "consent").url;
  const maria = await tenant.manager();
  for (const path of [`/runs/${run.id}`, `/runs/${run.id}/events`, `/sessions/${run.sessionId}/events`]) {
    expect(JSON.stringify(await tenant.ana.get(path))).toContain(link);
    const shown = JSON.stringify(await maria.get(path));
    expect(shown).toContain('"kind":"consent"');
    expect(shown).not.toContain(link);
  }
});
