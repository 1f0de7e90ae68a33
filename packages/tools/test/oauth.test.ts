import { until } from "@arreio/testkit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { MAX_TOKENS } from "../src/http/oauth/tokens.ts";
import { config, httpTool, setup } from "./setup.ts";

const secrets = { id: "my client", key: "p@ss:w0rd/é\n" };
const oauth = { tokenUrl: "{vars.erp}/token", clientId: { secret: "id" }, clientSecret: { secret: "key" } };
const effect = { effect: "irreversible", method: "POST" };
const notSent = (cause) => expect.stringMatching(`^The call was not sent.*${cause}`);

/** An API that takes only the tokens that it has issued. A test may replace `issue` or `answer`. */
async function provider(extras = { expires_in: 3600 }) {
  let count = 0;
  const api = {
    valid: new Set(),
    async issue() {
      const token = `token/number+${++count}`;
      api.valid.add(`Bearer ${token}`);
      return [200, { access_token: token, token_type: "Bearer", ...extras }];
    },
    answer: ({ headers }) => (api.valid.has(headers.authorization) ? [200, { fine: true }] : [401, {}]),
  };
  const { call, requests, port } = await setup(async (_request, response, seen) => {
    const [status, body, headers] = await (seen.url === "/token" ? api.issue(seen) : api.answer(seen));
    if (!status) return response.destroy();
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  });
  return Object.assign(api, {
    port,
    requests,
    call: (keys = {}, more = {}) => call({ oauth, ...keys }, {}, { secrets, ...more }),
    /** Each request as "token", or as the number of the token that it carried. */
    trail: () =>
      requests.map(({ url, headers }) => (url === "/token" ? "token" : +headers.authorization.split("+")[1])),
  });
}

function hold(api) {
  const { issue } = api;
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  api.issue = () => released.then(issue);
  return release;
}

test("the client's id and secret go form-encoded in a Basic header, and the token with the call", async () => {
  const api = await provider();
  const keys = { oauth: { ...oauth, scopes: ["b:write", "a"], audience: "https://erp/", resource: "urn:erp" } };
  expect(await api.call(keys)).toEqual({ type: "ok", result: { fine: true } });
  expect(api.requests).toMatchObject([
    {
      method: "POST",
      headers: {
        authorization: `Basic ${btoa("my+client:p%40ss%3Aw0rd%2F%C3%A9")}`,
        "content-type": "application/x-www-form-urlencoded",
      },
      body: "grant_type=client_credentials&scope=a+b%3Awrite&audience=https%3A%2F%2Ferp%2F&resource=urn%3Aerp",
    },
    { url: "/orders", headers: { authorization: "Bearer token/number+1" } },
  ]);
});

test("with clientAuth: body they go in the form alone", async () => {
  const api = await provider();
  await api.call({ oauth: { ...oauth, clientId: "plain", clientAuth: "body" } });
  const [{ headers, body }] = api.requests;
  expect(headers.authorization).toBeUndefined();
  expect(body).toBe("grant_type=client_credentials&client_id=plain&client_secret=p%40ss%3Aw0rd%2F%C3%A9");
});

describe("a token", () => {
  test("is shared by tools, but not by tenants, credentials or scopes", async () => {
    const api = await provider();
    await api.call();
    await api.call(effect);
    await api.call({}, { tenant: { uid: "other" } });
    await api.call({}, { secrets: { ...secrets, key: "rotated" } });
    await api.call({ oauth: { ...oauth, scopes: ["more"] } });
    await api.call();
    expect(api.trail()).toEqual(["token", 1, 1, "token", 2, "token", 3, "token", 4, 1]);
  });

  test("is fetched once for calls at the same time, also if the first of them gives up", async () => {
    const api = await provider();
    const release = hold(api);
    const first = new AbortController();
    const [stopped, ...others] = [api.call(effect, { signal: first.signal }), api.call(), api.call(), api.call()];
    await until(() => api.requests.length > 0);
    first.abort();
    expect(await stopped).toEqual({ type: "error", result: notSent("had not answered"), retry: { unsent: true } });
    release();
    await Promise.all(others);
    expect(api.trail()).toEqual(["token", 1, 1, 1]);
  });

  test.each([
    [3600, 3540],
    ["3600", 3540],
    [40, 20],
    [undefined, 240],
    [1e12, 86_340],
  ])("whose expires_in is %j is renewed after %d seconds", async (expires_in, seconds) => {
    vi.useFakeTimers({ toFake: ["Date"], now: 0 });
    onTestFinished(() => vi.useRealTimers());
    const api = await provider({ expires_in });
    for (const now of [0, seconds * 1000 - 1, seconds * 1000]) {
      vi.setSystemTime(now);
      await api.call();
    }
    expect(api.trail()).toEqual(["token", 1, 1, "token", 2]);
  });

  test("that was used longest ago makes room", async () => {
    const api = await provider();
    const callAs = (uid) => api.call({}, { tenant: { uid } });
    for (let uid = 0; uid <= MAX_TOKENS; uid++) await callAs(uid);
    await callAs(1);
    await callAs(0);
    expect(api.trail().slice(-3)).toEqual([2, "token", MAX_TOKENS + 2]);
  });
});

describe("after a 401", () => {
  async function revoked() {
    const api = await provider();
    await api.call();
    api.valid.clear();
    api.requests.length = 0;
    return api;
  }

  test("reads are sent again, with one fresh token between them", async () => {
    const api = await revoked();
    expect(await Promise.all([api.call(), api.call()])).toMatchObject([{ type: "ok" }, { type: "ok" }]);
    expect(api.trail().sort()).toEqual([1, 1, 2, 2, "token"]);
  });

  test("an effect is not sent again or called unsent, and the next call gets a fresh token", async () => {
    const api = await revoked();
    expect(await api.call(effect)).toEqual({ type: "error", result: { status: 401, body: {} }, retry: { afterMs: 0 } });
    expect(await api.call(effect)).toMatchObject({ type: "ok" });
    expect(api.trail()).toEqual([1, "token", 2]);
  });

  test("to a token that is new, the call fails for good", async () => {
    const api = await revoked();
    api.answer = () => [401, {}];
    const refused = { type: "error", result: { status: 401, body: {} }, unauthorized: true };
    expect([await api.call(), await api.call(effect)]).toEqual([refused, refused]);
    expect(api.trail()).toEqual([1, "token", 2, "token", 3]);
  });
});

describe("with no token the call is not sent", () => {
  const again = { retry: { unsent: true } };
  test.each([
    [[401, { error: "invalid_client", error_description: secrets.key }], "answered 401 \\(invalid_client\\)\\.$", {}],
    [[400, { error: secrets.key }], "answered 400\\.$", {}],
    [[307, {}, { location: "/elsewhere" }], "answered 307", {}],
    [[200, "<html>"], "no usable access_token", {}],
    [[200, { access_token: "a\r\nb" }], "no usable access_token", {}],
    [[200, { access_token: "a", padding: "x".repeat(70_000) }], "no usable access_token", {}],
    [[502, {}], "answered 502", again],
    [[429, {}, { "retry-after": "7" }], "answered 429", { retry: { unsent: true, afterMs: 7000 } }],
    [[], "", again],
  ])("answer %#", async (answer, cause, more) => {
    const api = await provider();
    const { issue } = api;
    api.issue = () => answer;
    expect(await api.call(effect)).toEqual({ type: "error", result: notSent(cause), ...more });
    api.issue = issue;
    await api.call(effect);
    expect(api.trail()).toEqual(["token", "token", 1]);
  });

  test("if the address guard refuses the token's address, or a secret is not set", async () => {
    const api = await provider();
    const tokenUrl = `http://unlisted.test:${api.port}/token`;
    expect(await api.call({ oauth: { ...oauth, tokenUrl } })).toMatchObject({ type: "error", forbidden: true });
    expect(await api.call({}, { secrets: {} })).toEqual({ type: "error", result: 'The secret "id" is not set.' });
    expect(api.requests).toEqual([]);
  });
});

test.each([
  ["as it is", (text) => text],
  ["in a URL in a URL", (text) => encodeURIComponent(encodeURIComponent(text))],
  ["in JSON in a string", (text) => `= ${JSON.stringify(text).replaceAll("/", "\\/")}`],
  ["in HTML", (text) => text.replaceAll("/", "&#x2F;")],
  ["in Base64", btoa],
])("a token that the target echoes %s is concealed", async (_how, spell) => {
  const api = await provider();
  api.answer = ({ headers }) => [400, { echo: spell(headers.authorization) }];
  const { result } = await api.call();
  expect(result.body.echo).toContain("[secret]");
  expect(result.body.echo).not.toMatch(/number|bnVtYmVy/);
});

test.each([
  [{ oauth: { ...oauth, clientSecret: "plain" } }, "oauth.clientSecret"],
  [{ oauth: { ...oauth, tokenUrl: "{vars.erp}/{id}" } }, "oauth.tokenUrl"],
  [{ oauth: { ...oauth, tokenUrl: "/token" } }, "oauth.tokenUrl"],
  [{ oauth: { ...oauth, scopes: ["a b"] } }, "oauth.scopes.0"],
  [{ oauth, headers: { Authorization: "x" } }, "headers.Authorization"],
  [{ oauth, place: { id: { in: "header", name: "authorization" } } }, "place.id"],
])("%j is refused at %s", (keys, path) => {
  expect(httpTool.schema.safeParse(config(keys)).error.issues.map((issue) => issue.path.join("."))).toEqual([path]);
});
