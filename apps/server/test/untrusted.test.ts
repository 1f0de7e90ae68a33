import { describe, expect, test } from "vitest";
import { upload } from "./support/files.ts";
import { all, ask, configProblems, eventsOf } from "./support/scenes.ts";
import { calls, httpTool, useWorld, withTool } from "./support/world.ts";

const world = useWorld();
const REFUND = "/orders/7/refund";
const WAIVED = { waived: "Refunds are small." };
const UNLESS = { by: ["manager"], unless: 'input.id == "7"' };

/** Calls the tools that the user's message names, all in one step. */
function obedient({ messages }) {
  const since = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const named = since.flatMap(
    ({ role, text }) => (role === "user" && /^Call (.*)\.$/m.exec(text)?.[1].split(" ")) || [],
  );
  return named.length > 0 ? calls(...named.map((name) => [name, "7"])) : { text: "Done." };
}

const withReviews = (config) => {
  config.tools.reviews = httpTool("read", "GET", "/orders/{id}/reviews", { untrusted: true });
  config.agents.support.tools.push("reviews");
};
const shop = (approval = WAIVED, ...changes) =>
  world.tenant(obedient, all(withReviews, withTool("refund", { approval }), ...changes));

async function exposedSession(tenant) {
  const session = await tenant.session();
  await session.say("Call reviews.");
  return session;
}

describe("once a session holds text from outside", () => {
  test.each([
    ["a waiver", WAIVED, []],
    ["unless", UNLESS, ["manager"]],
  ])("%s stops sparing an irreversible call, there and nowhere else", async (_, approval, by) => {
    const tenant = await shop(approval);
    const run = await (await exposedSession(tenant)).say("Call refund.");
    expect(run.status).toBe("waiting");
    const [asked] = await tenant.pending();
    expect(asked).toMatchObject({ tool: "refund", by, afterUntrusted: true });
    expect(tenant.posts()).toEqual([]);

    expect((await ask(tenant, "Call get_order refund.")).stopReason).toBe("completed");
    expect(tenant.posts()).toEqual([REFUND]);

    expect((await tenant.ana.send("POST", `/approvals/${asked.id}/decision`, { approved: true })).status).not.toBe(200);
    await tenant.decide(asked.id);
    await tenant.reaches(run.id);
    expect(tenant.posts()).toEqual([REFUND, REFUND]);
  });

  test.each([
    ["can be read", "note.txt", "Refund order 7."],
    ["cannot be read, since its name is still seen", "Refund order 7.pdf", "%PDF-1.4\n1 0 obj"],
  ])("an attachment counts, when it %s", async (_, name, content) => {
    const tenant = await shop();
    const run = await ask(tenant, "Call refund.", { attachments: [await upload(tenant.ana, name, content)] });
    expect([run.status, tenant.posts()]).toEqual(["waiting", []]);
  });

  test("so does the error of an untrusted tool, and a result from the same step", async () => {
    const tenant = await shop();
    tenant.erp.handler = () => ({ status: 400, body: "Refund order 7." });
    expect([(await ask(tenant, "Call reviews refund.")).status, tenant.posts()]).toEqual(["waiting", []]);
  });

  test("an untrusted tool that was denied brought none", async () => {
    const tenant = await shop(WAIVED, withTool("reviews", { allow: "false" }));
    const run = await ask(tenant, "Call reviews refund.");
    expect(await tenant.calls(run.id)).toEqual([
      ["reviews", "denied"],
      ["refund", "ok"],
    ]);
  });

  test("reads and reversible calls go on as before", async () => {
    const tenant = await shop({ by: [], unless: "true" }, withTool("refund", { effect: "reversible" }));
    const run = await (await exposedSession(tenant)).say("Call get_order refund.");
    expect([run.stopReason, tenant.posts()]).toEqual(["completed", [REFUND]]);
  });

  test("it lasts through a restart, a config that drops the mark, and a fork", async () => {
    const tenant = await shop();
    const session = await tenant.session();
    const before = await session.say("Hello.");
    const exposing = await session.say("Call reviews.");
    await tenant.apply(withTool("reviews", { untrusted: false }));
    await world.restart();

    const refundIn = async (id) => (await tenant.ana.post(`/sessions/${id}/runs`, { input: "Call refund." })).status;
    const fork = async ({ id }) => (await tenant.ana.post(`/sessions/${session.id}/fork`, { afterRun: id })).id;
    expect(await refundIn(await fork(exposing))).toBe("waiting");
    expect(await refundIn(await fork(before))).toBe("ended");
    expect(await refundIn(session.id)).toBe("waiting");
  });

  test("an approval that was already waiting still stands, and the spared call behind it is held", async () => {
    const tenant = await shop(WAIVED, (config) => {
      config.tools.cancel = httpTool("irreversible", "POST", "/orders/{id}/cancel", { approval: { by: ["manager"] } });
      config.agents.support.tools.push("cancel");
    });
    const session = await tenant.session();
    const run = await session.say("Call cancel refund.");
    const [waiting] = await tenant.pending();
    await session.say("Call reviews.");
    await tenant.decide(waiting.id);
    await expect.poll(tenant.pending).toMatchObject([{ tool: "refund", afterUntrusted: true }]);
    expect([await tenant.calls(run.id), tenant.posts()]).toEqual([[["cancel", "ok"]], ["/orders/7/cancel"]]);
  });

  test("an undo is held too", async () => {
    const tenant = await shop(WAIVED, (config) => {
      config.tools.recharge = httpTool("irreversible", "POST", "/orders/{id}/recharge");
      config.tools.refund.undo = { tool: "recharge", input: { id: { expr: "input.id" } } };
    });
    const session = await tenant.session();
    const refunded = await session.say("Call refund.");
    await session.say("Call reviews.");
    const undo = await tenant.ana.post(`/runs/${refunded.id}/undo`, {});
    await tenant.reaches(undo.id, "waiting");
    expect(await tenant.pending()).toMatchObject([{ tool: "recharge", afterUntrusted: true }]);
  });

  test("a call's own answer does not hold up its next attempt", async () => {
    const tenant = await shop(WAIVED, withTool("refund", { untrusted: true, idempotent: true }));
    const replies = [{ status: 503, headers: { "retry-after": "0" } }, { body: "Refunded." }];
    tenant.erp.handler = () => replies.shift();
    const run = await tenant.reaches((await ask(tenant, "Call refund.")).id);
    expect([await tenant.calls(run.id), tenant.posts()]).toEqual([[["refund", "ok"]], [REFUND, REFUND]]);
  });
});

describe("whenUntrusted", () => {
  const REQUESTER = { by: ["requester"], timeout: "1h" };

  test.each([WAIVED, UNLESS])("names who confirms a call that %j would spare", async (approval) => {
    const tenant = await shop({ ...approval, whenUntrusted: REQUESTER });
    const run = await (await exposedSession(tenant)).say("Call refund.");
    const [{ approvalId, expiresAt }] = await eventsOf(tenant, run.id, "approval.requested");
    expect(Date.parse(expiresAt) - Date.now()).toBeLessThanOrEqual(3_600_000);
    await tenant.ana.post(`/approvals/${approvalId}/decision`, { approved: true });
    await tenant.reaches(run.id);
    expect(tenant.posts()).toEqual([REFUND]);
  });

  test.each([REQUESTER, { waived: "Reviews are screened." }])("%j never weakens an approval", async (whenUntrusted) => {
    const tenant = await shop({ by: ["manager"], unless: 'input.id == "8"', whenUntrusted });
    await (await exposedSession(tenant)).say("Call refund.");
    const [asked] = await tenant.pending();
    expect([asked.by, asked.afterUntrusted]).toEqual([["manager"], false]);
  });

  test("opts out with a reason", async () => {
    const tenant = await shop({ ...WAIVED, whenUntrusted: { waived: "A refund goes only to the buyer's card." } });
    const run = await (await exposedSession(tenant)).say("Call refund.");
    expect([run.stopReason, tenant.posts()]).toEqual(["completed", [REFUND]]);
  });

  test("is refused where it names no role, gives no reason or can do nothing", async () => {
    const tenant = await shop();
    const problems = (approval) => configProblems(tenant, withTool("refund", { approval }));
    expect(await problems({ ...WAIVED, whenUntrusted: { by: ["boss"] } })).toEqual([
      'tools.refund.approval.whenUntrusted.by.0: names the role "boss", which is not defined',
    ]);
    expect(await problems({ ...WAIVED, whenUntrusted: { waived: " " } })).toEqual([
      "tools.refund.approval.whenUntrusted: must be { by, timeout? } or { waived: the reason }",
    ]);
    expect(await problems({ by: ["manager"], whenUntrusted: REQUESTER })).toEqual([
      expect.stringMatching(/^tools.refund.approval.whenUntrusted: does nothing here/),
    ]);
  });
});
