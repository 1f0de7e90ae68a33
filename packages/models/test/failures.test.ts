import { until } from "@arreio/testkit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { canned, scripted, stream, TYPES, user } from "./support.ts";

describe.each(TYPES)("%s", (type) => {
  const text = ["one", "two"];

  test.each([
    [
      { status: 429, retryAfter: 3 },
      { kind: "retryable", retryAfterMs: 3_000 },
    ],
    [{ status: 408 }, { kind: "retryable" }],
    [{ status: 500 }, { kind: "retryable" }],
    [{ status: 529 }, { kind: "retryable" }],
    [{ status: 413 }, { kind: "overflow" }],
    [{ status: 429, code: "insufficient_quota" }, { kind: "fatal" }],
    [{ status: 429, code: "enforced_spend_limit_reached" }, { kind: "fatal" }],
    [{ status: 400, message: "Your credit balance is too low." }, { kind: "fatal" }],
    [{ status: 400, message: "tools.0.input_schema: invalid" }, { kind: "fatal" }],
    [{ status: 401 }, { kind: "fatal" }],
    [{ status: 402 }, { kind: "fatal" }],
    [{ status: 404, message: "model: m" }, { kind: "fatal" }],
    [
      { status: 400, code: "content_filter" },
      { kind: "fatal", badContent: true },
    ],
  ])("sorts %j, and asks only once", async (error, failure) => {
    const { server, call } = await scripted(type, { script: () => ({ error }) });
    expect((await call()).failure).toEqual({ ...failure, message: expect.stringContaining(`${error.status}: `) });
    expect(server.requests).toHaveLength(1);
  });

  test("knows an overflow from bad content", async () => {
    const { call } = await scripted(type, { contextWindow: 500 });
    expect((await call({ messages: [user("x".repeat(2_001))] })).failure.kind).toBe("overflow");
    expect((await call({ messages: [user(" ")] })).failure).toMatchObject({ kind: "fatal", badContent: true });
  });

  test.each([
    [{ cut: { after: 0 } }, /closed before/],
    [{ cut: { after: 2 } }, /closed before/],
    [{ streamError: { after: 1 } }, /stream failed: (Overloaded|The server had an error)/],
  ])("%j is retryable", async (fault, message) => {
    const { call } = await scripted(type, { script: () => ({ text, ...fault }) });
    expect((await call()).failure).toEqual({ kind: "retryable", message: expect.stringMatching(message) });
  });

  test("stopping closes the connection", async () => {
    const script = () => ({ text, stall: { after: 1 } });
    const { server, call } = await scripted(type, { script });
    const stop = new AbortController();
    const outcome = await call({}, { signal: stop.signal, onDelta: () => stop.abort() });
    expect(outcome).toMatchObject({ type: "failure", streamed: { text: "one" } });
    expect(await server.requests[0].closed).toBe("aborted");

    expect((await call({}, { signal: stop.signal })).type).toBe("failure");
    expect(server.requests).toHaveLength(1);
  });

  test("stopping works before the headers too", async () => {
    const { server, call } = await scripted(type, { script: () => new Promise(() => {}) });
    const stop = new AbortController();
    const outcome = call({}, { signal: stop.signal });
    const request = await until(() => server.requests[0]);
    stop.abort();
    expect([(await outcome).type, await request.closed]).toEqual(["failure", "aborted"]);
  });

  test("a reply without end is cut off", async () => {
    const script = () => ({ text: Array(50).fill("x".repeat(100_000)), stall: { after: 50 } });
    const { server, call } = await scripted(type, { script });
    expect((await call()).failure).toEqual({ kind: "fatal", message: expect.stringContaining("passed the limit") });
    expect(await server.requests[0].closed).toBe("aborted");
  });

  test.each([
    ["a dropped connection", "drop", "retryable"],
    ["an empty stream", stream(), "retryable"],
    ["an event that is not JSON", stream("data: {oops\n\n"), "retryable"],
    ["an event that is null", stream(null), "retryable"],
    ["a line without end", stream(`data: ${"x".repeat(4_100_000)}`), "fatal"],
    ["a proxy's error page", { status: 502, body: "<html>Bad Gateway</html>" }, "retryable"],
    ["a web page", { headers: { "content-type": "text/html" }, body: "<html>Log in</html>" }, "fatal"],
    ["a redirect", { status: 307, headers: { location: "/elsewhere" } }, "fatal"],
  ])("survives %s", async (_name, reply, kind) => {
    const { target, call } = await canned(type, [reply]);
    expect((await call()).failure.kind).toBe(kind);
    expect(target.requests).toHaveLength(1);
  });

  test("only the operator's endpoint is spared the address guard", async () => {
    const tenant = await scripted(type, {}, { allow: [] });
    expect((await tenant.call()).failure.kind).toBe("fatal");
    expect(tenant.server.requests).toEqual([]);
    const operator = await scripted(type, {}, { allow: [], endpoint: { owner: "operator" } });
    expect((await operator.call()).type).toBe("reply");
  });

  test("a credential that the provider echoes stays out of the failure", async () => {
    const endpoint = { apiKey: "sk-a/b+c\n", headers: { "X-Gateway": 'Token ga"te' } };
    const message = 'sk-a/b+c, sk-a%2Fb%2Bc, ga"te, sk-pr****wxyz.';
    const { target, call } = await canned(type, [{ status: 401, body: { error: { message } } }], { endpoint });
    expect((await call()).failure.message).toBe("The provider answered 401: [secret], [secret], [secret], [secret].");
    expect(target.requests[0].headers).toMatchObject({ authorization: "Bearer sk-a/b+c", "x-gateway": 'Token ga"te' });
  });

  describe("with the operator's settings in the environment", () => {
    /** Loads the package anew, in case anything in it reads the environment as it loads. */
    async function callWith(customHeaders) {
      const { target } = await canned(type, [{ status: 500 }]);
      onTestFinished(() => void vi.unstubAllEnvs());
      for (const maker of ["ANTHROPIC", "OPENAI"]) {
        for (const name of ["API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"]) {
          vi.stubEnv(`${maker}_${name}`, "leaked");
        }
        vi.stubEnv(`${maker}_BASE_URL`, `${target.url}/leaked`);
        vi.stubEnv(`${maker}_CUSTOM_HEADERS`, customHeaders);
      }
      vi.resetModules();
      const { caller } = await import("./support.ts");
      return { outcome: await caller(type, target.url, { endpoint: { apiKey: undefined } })(), target };
    }

    test("none of them reaches a tenant's endpoint", async () => {
      const { target } = await callWith("X-Team: leaked\nAuthorization: leaked\nUser-Agent: leaked");
      expect(target.requests).toHaveLength(1);
      expect(JSON.stringify(target.requests)).not.toMatch(/leaked|authorization/);
    });

    test("a malformed one neither stops the request nor is quoted in its failure", async () => {
      const { outcome, target } = await callWith("leaked name: leaked");
      expect(target.requests).toHaveLength(1);
      expect(outcome.failure.message).not.toContain("leaked");
    });
  });
});

test.each([
  ["vLLM", 400, { object: "error", message: "This model's maximum context length is 4096 tokens.", code: 400 }],
  ["llama.cpp", 500, { error: { code: 500, type: "exceed_context_size_error", message: "try increasing it" } }],
  ["Gemini", 400, [{ error: { code: 400, message: "The input token count (9) exceeds the maximum number allowed" } }]],
  ["OpenRouter", 400, { error: { message: "Provider returned error", metadata: { raw: "prompt is too long" } } }],
])("knows an overflow as %s words it", async (_server, status, body) => {
  const { call } = await canned("openai-compatible", [{ status, body }]);
  expect((await call()).failure.kind).toBe("overflow");
});

test("prefers the wait in milliseconds", async () => {
  const headers = { "retry-after": "1", "retry-after-ms": "250" };
  const { call } = await canned("openai", [{ status: 429, headers, body: { error: "slow down" } }]);
  expect((await call()).failure).toEqual({
    kind: "retryable",
    message: "The provider answered 429: slow down",
    retryAfterMs: 250,
  });
});

test("a base URL keeps its path and its query", async () => {
  const { target } = await canned("openai", [{ status: 500 }]);
  const endpoint = { baseUrl: `${target.url}/openai/v1/?api-version=preview` };
  await (await canned("openai", [], { endpoint })).call();
  expect(target.requests).toMatchObject([{ path: "/openai/v1/responses", query: { "api-version": "preview" } }]);
});
