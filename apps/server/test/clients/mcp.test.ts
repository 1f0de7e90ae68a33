import { until } from "@arreio/testkit";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { describe, expect, onTestFinished, test } from "vitest";
import { byManager, halfway, refundOf, shop, withFlow } from "../support/clients.ts";
import { runInNode, snippet } from "../support/snippets.ts";
import { startWire } from "../support/wire.ts";
import { call, callThenTell, useWorld } from "../support/world.ts";

const world = useWorld();

async function connect({ headers }, mode, { url = world.url, elicit } = {}) {
  const capabilities = elicit ? { elicitation: { form: {} } } : {};
  const client = new Client({ name: "ide", version: "1" }, { versionNegotiation: { mode }, capabilities });
  if (elicit) client.setRequestHandler("elicitation/create", ({ params }) => elicit(params));
  await client.connect(new StreamableHTTPClientTransport(new URL(`${url}/v1/mcp`), { requestInit: { headers } }));
  onTestFinished(() => client.close());
  const ask = async (input, options?) => {
    const { structuredContent, isError } = await client.callTool({ name: "support", arguments: input }, options);
    return { ...structuredContent, isError };
  };
  return Object.assign(client, { ask });
}

test("the manual's snippet gets the answer after a call", async () => {
  const { token } = await shop(world);
  expect(await runInNode(await snippet("clients.md", "MCP"), { url: world.url, token })).toBe("Shipped.\n");
});

describe.each(["auto", "legacy"])("in the mode %s", (mode) => {
  test("the tools are the user's agents, and a thread goes on for its user alone", async () => {
    const tenant = await shop(world, (config) => Object.assign(config.agents, { books: { instructions: "Count." } }));
    const client = await connect(tenant, mode);
    expect(client.getNegotiatedProtocolVersion().startsWith("2026")).toBe(mode === "auto");
    expect((await client.listTools()).tools.map(({ name }) => name)).toEqual(["support"]);
    await expect(client.callTool({ name: "books", arguments: { message: "Hi." } })).rejects.toThrow(/not found/);

    const progress = [];
    const onprogress = ({ message }) => progress.push(message);
    const { text, thread, sessionId } = await client.ask({ message: "Where is order 7?" }, { onprogress });
    expect([text, progress]).toEqual(["Shipped.", ["get_order"]]);
    expect(await client.ask({ message: "Thanks.", thread })).toMatchObject({ sessionId, stopReason: "completed" });

    const bob = await connect({ headers: { authorization: `Bearer ${await tenant.tokenOf("bob")}` } }, mode);
    expect(await bob.ask({ thread })).toMatchObject({ isError: true, code: "invalid_request" });
  });

  test("a call that waits says so, and its thread gives the answer once it is approved", async () => {
    const tenant = await shop(world);
    const client = await connect(tenant, mode);
    const { thread, status, approvalIds } = await client.ask({ message: "Refund order 7." });
    expect([status, (await client.ask({ thread })).status, tenant.posts()]).toEqual(["waiting", "waiting", []]);
    await tenant.ana.post(`/approvals/${approvalIds[0]}/decision`, { approved: true });
    expect(await client.ask({ thread })).toMatchObject({ text: "Refunded.", status: "ended" });
  });

  test("after a cut, the thread gives the answer of the same run", async () => {
    const { script, release } = halfway();
    const tenant = await shop(world, undefined, script);
    const wire = await startWire(world);
    const client = await connect(tenant, mode, wire);
    const giveUp = new AbortController();
    const first = client.ask({ message: "Hello.", thread: "t" }, { signal: giveUp.signal }).catch(() => "cut");
    await until(() => tenant.model.requests.length > 0);
    wire.cut();
    giveUp.abort();
    expect(await first).toBe("cut");
    release();
    const { text } = await (await connect(tenant, mode)).ask({ thread: "t" });
    expect([text, tenant.model.requests.length]).toEqual(["First half, second half.", 1]);
  });
});

test.each([
  [{ action: "accept", content: { approve: true } }, "ended", 1],
  [{ action: "accept", content: { approve: false } }, "ended", 0],
  [{ action: "decline" }, "ended", 0],
  [{ action: "cancel" }, "waiting", 0],
])("the user's answer %j to an elicitation is what decides their call", async (answer, status, posts) => {
  const tenant = await shop(world);
  const asked = [];
  const client = await connect(tenant, "auto", { elicit: ({ message }) => asked.push(message) && answer });
  expect(await client.ask({ message: "Refund order 7." })).toMatchObject({ status, isError: false });
  expect([asked, tenant.posts().length]).toEqual([['Refund order 7\nrefund {"id":"7"}'], posts]);
});

test("a manager's approval is never put to the user", async () => {
  const tenant = await shop(world, byManager);
  const client = await connect(tenant, "auto", { elicit: () => ({ action: "accept", content: { approve: true } }) });
  expect([(await client.ask({ message: "Refund order 7." })).status, tenant.posts()]).toEqual(["waiting", []]);
});

test("what a flow said before an approval is in the result", async () => {
  const flow = withFlow({ reply: "It takes 3 days." }, refundOf("7"), { reply: "Undone." });
  const tenant = await shop(world, flow, callThenTell(call("undo_order", {})));
  const client = await connect(tenant, "auto", { elicit: () => ({ action: "accept", content: { approve: true } }) });
  expect((await client.ask({ message: "Go." })).text).toBe("It takes 3 days.\n\nUndone.");
});

test("reading a thread does not fail an effect that another client is making", async () => {
  const tenant = await shop(world);
  const session = await tenant.session("ana", { externalId: "shared" });
  const { id, waitingFor } = await session.say("Print it.");
  await tenant.ana.post(`/runs/${id}/claims`, { callId: waitingFor[0].id });
  const client = await connect(tenant, "auto");
  expect(await client.ask({ thread: "shared" })).toMatchObject({ status: "waiting" });
  await tenant.ana.post(`/runs/${id}/results`, { callId: waitingFor[0].id, result: "Printed." });
  expect((await client.ask({ thread: "shared" })).text).toContain("Printed.");
});
