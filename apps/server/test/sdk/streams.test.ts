import { Arreio } from "@arreio/client";
import { startTarget, until } from "@arreio/testkit";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { call, callThenTell, never, useWorld } from "../support/world.ts";
import { collect, LOCATE, openShop, REFUND, steps, textOf, WORDS } from "./shop.ts";

const world = useWorld();
const input = "Go.";
const locating = steps(call("locate", { precise: true }));

test("a message's stream goes through a client's call, and stops at an approval", async () => {
  const { tenant, arreio, sessionId } = await openShop(world, steps(...REFUND, { text: WORDS }));
  const tools = { locate: vi.fn(() => "Recife") };
  const stream = arreio.runs.stream(sessionId, { input }, { tools });
  const [waiting] = (await collect(stream)).at(-1).for;
  expect(waiting.kind).toBe("approval");
  expect(tenant.posts()).toEqual([]);

  await arreio.approvals.decide(waiting.id, { approved: true });
  // From the run's start, so the old wait for locate is read again.
  expect(textOf(await collect(arreio.runs.follow(stream.runId, { tools })))).toBe(WORDS.join(""));
  expect(tools.locate).toHaveBeenCalledOnce();
  expect(tenant.posts()).toEqual(["/orders/7/refund"]);
});

describe("a client's call", () => {
  test.each([
    ["its wait", /event: run\.waiting/],
    ["its report", /^POST \S+\/results/],
    ["the answer to its report", /^HTTP\/1\.1 204/],
  ])("runs once when %s is lost", async (_what, lost) => {
    const script = steps({ ...call("locate", { precise: true }), chunkDelayMs: 50 });
    const { wire, arreio, sessionId } = await openShop(world, script);
    const locate = vi.fn(async () => ({ city: "Recife" }));
    wire.cutAt(lost);
    const events = await collect(arreio.runs.stream(sessionId, { input }, { tools: { locate } }));
    const { callId, runId } = events.find(({ type }) => type === "tool.started");
    expect(locate.mock.calls).toEqual([[{ precise: true }, { callId, runId, signal: undefined }]]);
    expect(events.at(-1).output).toContain("Recife");
    expect(wire.cuts).toBe(1);
  });

  test.each([
    [new Error("No signal."), "No signal."],
    [new Error(" "), "The tool failed."],
    ["x".repeat(5_000), "x".repeat(4_000)],
  ])("reports what its handler throws (%#)", async (thrown, result) => {
    const { arreio, sessionId } = await openShop(world, locating);
    const tools = { locate: () => Promise.reject(thrown) };
    const events = await collect(arreio.runs.stream(sessionId, { input }, { tools }));
    expect(events.find(({ type }) => type === "tool.finished")).toMatchObject({ status: "error", result });
  });

  test("of a sub-agent runs once, though two runs show it", async () => {
    const script = (request) =>
      callThenTell(request.system.includes("Scout") ? call("locate", {}) : call("scout", { task: "Look." }))(request);
    const { arreio, sessionId } = await openShop(world, script, (config) => {
      config.agents.scout = { instructions: "Scout.", tools: ["locate"] };
      config.tools.scout = { type: "delegate", description: "Looks around.", agent: "scout" };
      config.agents.support.tools.push("scout");
      config.roles.customer.agents.push("scout");
    });
    const locate = vi.fn(() => "Recife");
    const { id } = await arreio.runs.create(sessionId, { input });
    for await (const event of arreio.sessions.follow(sessionId, { tools: { locate } }))
      if (event.type === "run.ended" && event.runId === id) break;
    expect((await arreio.runs.get(id)).output).toContain("Recife");
    expect(locate).toHaveBeenCalledOnce();
  });

  test("with no handler ends the stream, and can be reported by hand", async () => {
    const { tenant, arreio, sessionId } = await openShop(world, steps(call("toString", {})), (config) => {
      config.tools.toString = LOCATE;
      config.agents.support.tools.push("toString");
    });
    const waiting = (await collect(arreio.runs.stream(sessionId, { input }, { tools: { locate: never } }))).at(-1);
    await arreio.runs.report(waiting.runId, { callId: waiting.for[0].id, result: "Olinda" });
    expect((await tenant.reaches(waiting.runId)).output).toContain("Olinda");
  });

  test("whose run is cancelled meanwhile ends with that run", async () => {
    const { arreio, sessionId } = await openShop(world, locating);
    const locate = (_input, { runId }) => arreio.runs.cancel(runId);
    const events = await collect(arreio.runs.stream(sessionId, { input }, { tools: { locate } }));
    expect(events.at(-1).stopReason).toBe("cancelled");
  });

  test("whose result is no JSON fails the stream, and is not reported as undone", async () => {
    const { arreio, sessionId } = await openShop(world, locating);
    const stream = arreio.runs.stream(sessionId, { input }, { tools: { locate: () => 7n } });
    await expect(collect(stream)).rejects.toThrow("BigInt");
    expect((await arreio.runs.get(stream.runId)).status).toBe("waiting");
  });

  test("does not keep an aborted stream waiting", async () => {
    const { arreio, sessionId } = await openShop(world, locating);
    const leaving = new AbortController();
    const tools = { locate: () => leaving.abort("enough") ?? never() };
    await expect(collect(arreio.runs.stream(sessionId, { input }, { tools, signal: leaving.signal }))).rejects.toBe(
      "enough",
    );
  });
});

test("a key's function is asked again on a resume, also after it fails or gives an expired token", async () => {
  const { wire, mint, token, sessionId } = await openShop(world, steps({ text: WORDS, chunkDelayMs: 50 }));
  const expired = await mint(1);
  const stale = new Arreio({ url: wire.url, key: expired });
  await until(() =>
    stale.agents.list().then(
      () => false,
      ({ code }) => code === "token_expired",
    ),
  );

  const key = vi.fn(async () => token);
  key.mockReturnValueOnce(token).mockRejectedValueOnce(new Error("Offline.")).mockReturnValueOnce(expired);
  wire.cutAt(/lovely/);
  expect(textOf(await collect(new Arreio({ url: wire.url, key }).runs.stream(sessionId, { input })))).toBe(
    WORDS.join(""),
  );
  expect(key).toHaveBeenCalledTimes(4);
});

test("an identity provider's token signs in, with its tenant", async () => {
  const { publicKey, privateKey } = await generateKeyPair("ES256");
  const body = { keys: [await exportJWK(publicKey)] };
  const provider = await startTarget(() => ({ body }));
  onTestFinished(() => provider.close());
  const [issuer, audience] = ["https://id.example.com", "shop"];
  const { tenant, wire, sessionId } = await openShop(world, undefined, (config) => {
    config.signIn = { own: { issuer, audience, jwks: provider.url } };
  });
  const claims = new SignJWT({ iss: issuer, aud: audience, sub: "ana" }).setProtectedHeader({ alg: "ES256" });
  const key = () => claims.setIssuedAt().setExpirationTime("1m").sign(privateKey);

  const arreio = new Arreio({ url: wire.url, key, tenant: tenant.id });
  expect(await collect(arreio.agents.list())).toMatchObject([{ name: "support" }]);
  await arreio.sessions.close((await arreio.sessions.create({ agent: "support" })).id);
  const { status } = await arreio.sessions.get(sessionId);
  expect(await collect(arreio.sessions.list({ status }))).toMatchObject([{ id: sessionId }]);
  await expect(new Arreio({ url: wire.url, key }).agents.list()).rejects.toThrow("Arreio-Tenant");
});
