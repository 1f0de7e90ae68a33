import { startTarget } from "@arreio/testkit";
import { exportJWK, generateKeyPair, SignJWT, UnsecuredJWT } from "jose";
import { expect, onTestFinished, test, vi } from "vitest";
import { shop } from "./support/clients.ts";
import { configProblems } from "./support/scenes.ts";
import { openSocket } from "./support/socket.ts";
import { openSession, useWorld } from "./support/world.ts";

const world = useWorld();

const ISSUER = "https://login.example.com";
const now = () => Math.floor(Date.now() / 1000);
const usual = () => ({ iss: ISSUER, aud: "arreio", sub: "ana", iat: now(), exp: now() + 3600 });

async function keyPair(kid, alg = "ES256") {
  const { publicKey, privateKey } = await generateKeyPair(alg);
  const sign = (claims) => new SignJWT({ ...usual(), ...claims }).setProtectedHeader({ alg, kid }).sign(privateKey);
  return { jwk: { ...(await exportJWK(publicKey)), kid }, sign };
}

/** A tenant with an identity provider on loopback. `as` is a client with a token of these claims. */
async function withProvider(settings = {}, alg?) {
  const [provider, key] = await Promise.all([startTarget(), keyPair("first", alg)]);
  onTestFinished(() => provider.close());
  const keys = [key.jwk];
  provider.handler = () => ({ body: { keys } });
  const company = { issuer: ISSUER, audience: "arreio", jwks: `${provider.url}/keys`, ...settings };
  const tenant = await shop(world, (config) => Object.assign(config, { signIn: { company } }));
  const using = (token) => tenant.admin.using(token).with({ "arreio-tenant": tenant.id });
  const as = async (claims = {}, { sign } = key) => using(await sign(claims));
  const rolesOf = async (user) => (await tenant.admin.get(`/users/${user}`)).roles;
  return { tenant, provider, keys, using, as, rolesOf };
}

const answerTo = async (client) => (await client).send("GET", "/sessions");

function later(ms) {
  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + ms, shouldAdvanceTime: true });
  onTestFinished(() => vi.useRealTimers());
}

test.each(["RS256", "PS256", "ES256", "EdDSA"])(
  "a token in %s is its user's, and its keys are read once",
  async (alg) => {
    const { tenant, provider, as } = await withProvider({ userPrefix: "sso:" }, alg);
    const session = await openSession(await as({ aud: ["other", "arreio"] }));
    expect((await session.say("Where is order 7?")).output).toBe("Shipped.");
    expect([(await tenant.sessions())[0].user, provider.requests.length]).toEqual(["sso:ana", 1]);
    expect((await (await as({ sub: "bob" })).send("GET", `/sessions/${session.id}`)).status).toBe(404);
  },
);

test("a token that is not for this tenant, at this time, by its provider, is refused with the reason", async () => {
  const { tenant, keys, using, as } = await withProvider({ allow: 'claims.org == "acme"' });
  const org = { org: "acme" };
  const symmetric = new SignJWT({ ...usual(), ...org }).setProtectedHeader({ alg: "HS256", kid: "first" });
  const refused = [
    [as({ ...org, iss: "https://other.example.com" }), "issuer and audience"],
    [as({ ...org, aud: "other" }), "issuer and audience"],
    [as({ ...org, exp: now() - 1 }), "expired"],
    [as({ ...org, exp: undefined }), "exp"],
    [as({ ...org, nbf: now() + 600 }), "nbf"],
    [as({ ...org, sub: undefined }), "no sub"],
    [as({ org: "rival" }), "condition"],
    [as(), "condition"],
    [as(org, await keyPair("first")), "signature"],
    [using(new UnsecuredJWT({ ...usual(), ...org }).encode()), "not valid"],
    [using(await symmetric.sign(Buffer.from(JSON.stringify(keys[0])))), "not valid"],
    [tenant.admin.using((await as(org)).key), "Arreio-Tenant"],
    [(await as(org)).with({ "arreio-tenant": (await world.tenant()).id }), "issuer and audience"],
  ];
  for (const [client, reason] of refused)
    expect((await answerTo(client)).body).toMatchObject({ status: 401, detail: expect.stringContaining(reason) });
  expect((await answerTo(as({ ...org, nbf: now() + 30 }))).status).toBe(200);
  expect((await answerTo((await as(org)).as("bob"))).status).toBe(403);
});

test("roles come from the claim, hold at the gate, and are not undone by an older token", async () => {
  const { tenant, as, rolesOf } = await withProvider({ rolesClaim: "realm.roles", roles: { boss: "manager" } });
  await tenant.apply((config) => Object.assign(config.tools.refund.approval, { by: ["manager"] }));
  const { waitingFor } = await (await tenant.session()).say("Refund order 7.");
  const decide = async (client) =>
    (await client.send("POST", `/approvals/${waitingFor[0].id}/decision`, { approved: true })).status;

  const old = await as({ sub: "maria", iat: now() - 60, realm: { roles: ["boss", "unknown"] } });
  await answerTo(old);
  expect(await rolesOf("maria")).toEqual(["manager"]);
  expect(await decide(await as({ sub: "maria", realm: { roles: ["manager"] } }))).toBe(404);
  expect([await decide(old), await rolesOf("maria")]).toEqual([404, ["customer"]]);
  expect(await decide(await as({ sub: "rui", realm: { roles: "boss" } }))).toBe(200);
  expect((await tenant.admin.get("/audit")).data.map(({ actor }) => actor)).toContain("signIn:company");
});

test.each([
  [undefined, 403],
  [{ admin: "admin" }, 200],
])("with the roles %j, a claim of admin gets %i from an admin's route", async (roles, status) => {
  const { as } = await withProvider({ rolesClaim: "scope", roles });
  expect((await (await as({ scope: "openid admin" })).send("GET", "/keys")).status).toBe(status);
});

test("a provider with no say in roles leaves them alone, and signs in no admin", async () => {
  const { tenant, as, rolesOf } = await withProvider();
  await tenant.manager();
  await tenant.admin.put("/users/root", { roles: ["admin"] });
  expect([(await answerTo(as({ sub: "maria" }))).status, await rolesOf("maria")]).toEqual([200, ["manager"]]);
  expect((await answerTo(as({ sub: "root" }))).status).toBe(401);
});

test("a new key is fetched, but not for every token that names one", async () => {
  const { provider, keys, as } = await withProvider();
  await answerTo(as());
  const second = await keyPair("second");
  for (const _ of [1, 2, 3]) await answerTo(as({}, second));
  expect(provider.requests.length).toBeLessThan(3);

  keys.splice(0, 1, second.jwk);
  later(6_000);
  expect([(await answerTo(as({}, second))).status, (await answerTo(as())).status]).toEqual([200, 401]);
});

test("keys that cannot be read are the server's trouble, and not the token's", async () => {
  const { provider, as } = await withProvider();
  provider.handler = () => ({ body: "<html>" });
  expect((await answerTo(as())).body).toMatchObject({ status: 503, code: "sign_in_unavailable" });

  const guarded = await withProvider({ jwks: provider.url.replace("127.0.0.1", "127.0.0.2") });
  expect((await answerTo(guarded.as())).body.detail).toContain("ARREIO_EGRESS_ALLOW");
});

test("an email that is not verified names nobody, and an erased user needs a new token", async () => {
  const { tenant, as } = await withProvider({ userClaim: "email" });
  const email = "ana@example.com";
  expect((await answerTo(as({ email, email_verified: false }))).status).toBe(401);
  const before = await as({ email, iat: now() - 1 });
  await openSession(before);
  await tenant.admin.delete(`/users/${email}`);
  expect([(await answerTo(before)).status, (await answerTo(as({ email, iat: now() + 1 }))).status]).toEqual([401, 200]);
});

test("a provider's token gets a ticket, whose socket closes when the token expires", async () => {
  const { as } = await withProvider();
  const { path } = await (await as({ exp: now() + 4 })).post("/tickets", {});
  expect(await (await openSocket(world, { path })).closed).toEqual([4401, "token_expired"]);
});

test("providers whose users could be mistaken for each other are refused", async () => {
  const { tenant } = await withProvider();
  const problems = await configProblems(tenant, ({ signIn }) => {
    signIn.other = { ...signIn.company, issuer: "https://other.example.com", roles: { a: "nobody" } };
  });
  expect(problems.map((problem) => problem.split(":")[0])).toEqual(
    ["rolesClaim", "roles.a", "userPrefix"].map((key) => `signIn.other.${key}`),
  );
});
