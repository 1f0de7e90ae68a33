import { until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { APPROVALS, slackTenant } from "./support/slack.ts";
import { call, callThenTell, useWorld, withTool } from "./support/world.ts";

const world = useWorld();
const CHECK = "white_check_mark";
const CANNOT = "You can't decide this request.";

const hasButtons = ({ blocks }) => blocks.some(({ type }) => type === "actions");
const shown = ({ blocks }) =>
  blocks
    .flatMap((block) => (block.type === "actions" ? [] : (block.elements ?? [block.text]).map(({ text }) => text)))
    .join("\n");
const settles = (card, verdict) => until(() => !hasButtons(card) && shown(card).includes(verdict));

async function gated(tool = { approval: { by: ["manager"] } }, input = { id: "7" }) {
  const team = await slackTenant(world, callThenTell(call("refund", input)), withTool("refund", tool));
  await team.map("maria", "UMARIA", ["manager"]);
  await team.map("ana", "UANA", ["customer"]);
  return team;
}

/** A run that came by REST, and its card. */
async function asked(...how) {
  const team = await gated(...how);
  const run = await (await team.session()).say("Refund it.");
  const [card] = await team.posts(1);
  return { team, slack: team.slack, run, card };
}

test("a manager's button approves a run that came by REST, once however often it is pressed", async () => {
  const { team, slack, run, card } = await asked();
  expect(card.channel).toBe(APPROVALS);
  expect(shown(card)).toMatch(/"id": "7".*refund · ana/s);

  const seen = structuredClone(card);
  await Promise.all([slack.press("UMARIA", seen, "Approve"), slack.press("UMARIA", seen, "Approve")]);
  await settles(card, "Approved");
  await team.reaches(run.id);
  expect(team.erp.requests).toHaveLength(1);
  const [approval] = (await team.admin.get("/approvals")).data;
  expect(approval.decidedBy).toContain("maria");
  expect(shown(card)).toContain("maria");
  expect(await team.whispers(1)).toMatchObject([{ user: "UMARIA", text: "This request is no longer open." }]);
});

test("the other button rejects", async () => {
  const { team, slack, run, card } = await asked();
  await slack.press("UMARIA", card, "Reject");
  await settles(card, "Rejected");
  await team.reaches(run.id);
  expect(team.erp.requests).toEqual([]);
});

test("✅ approves, and no other reaction does, nor ✅ on another message", async () => {
  const { team, slack, run, card } = await asked();
  await team.dm("Refund it.");
  const [, other] = (await team.posts(3)).filter(({ channel }) => channel === APPROVALS);
  const notice = slack.posts().find(({ channel }) => channel === "DANA");
  await slack.react("UMARIA", notice, CHECK);
  await slack.react("UMARIA", card, "eyes");
  await slack.react("UMARIA", { ...card, ts: "1700000000.000100" }, CHECK);
  await slack.react("UMARIA", { ...card, channel: "CSALES" }, CHECK);
  await team.settled();
  expect(await team.pending()).toHaveLength(2);

  const [reaction] = await slack.react("UMARIA", card, CHECK);
  await slack.deliver(reaction, { retry: 1 });
  await settles(card, "Approved");
  await team.reaches(run.id);
  expect([team.erp.requests.length, hasButtons(other), slack.workspace.ephemerals]).toEqual([1, true, []]);
});

test("nobody decides without the right: not a stranger, a user with no role for it, or the run's own user", async () => {
  // The default role may decide, which must not let in whoever can see the card.
  const { team, slack, card } = await asked({ approval: { by: ["customer"] } });
  await team.map("bob", "UBOB", []);
  await team.map("ana", "UANA", ["admin"]);
  for (const user of ["USTRANGER", "UBOB", "UANA"]) {
    await slack.press(user, card, "Approve");
    await slack.react(user, card, CHECK);
  }
  expect((await team.whispers(6)).map(({ text }) => text)).toEqual(Array(6).fill(CANNOT));
  expect([(await team.pending()).length, team.erp.requests, hasButtons(card)]).toEqual([1, [], true]);
});

test("a button of one tenant decides nothing in another", async () => {
  const [{ team, card }, other] = [await asked(), await gated()];
  await other.slack.press("UMARIA", card, "Approve");
  await other.whispers(1);
  expect(await team.pending()).toHaveLength(1);
});

test.each([
  ["Rejected", (team, [{ id }]) => team.decide(id, { approved: false, reason: "No, <!channel>" })],
  ["Withdrawn", (team, [{ runId }]) => team.admin.post(`/runs/${runId}/cancel`, {})],
])("the card says %s when that happens through the API, despite a 429", async (verdict, settle) => {
  const { team, slack, card } = await asked();
  slack.fail("chat.update", { retryAfter: 1 });
  await settle(team, await team.pending());
  await settles(card, verdict);
  expect(slack.posts()).toHaveLength(1);
});

test("the card says when it has expired", async () => {
  const { card } = await asked({ approval: { by: ["manager"], timeout: "3s" } });
  await settles(card, "Expired");
});

test("a card whose answer was lost is posted once, and a reaction to it counts even before that is known", async () => {
  const team = await gated();
  team.slack.fail("chat.postMessage", { drop: "after" });
  await (await team.session()).say("Refund it.");
  const [card] = await team.posts(1);
  await team.slack.react("UMARIA", card, CHECK);
  await settles(card, "Approved");
  expect(team.slack.posts()).toHaveLength(1);
});

test("a requester confirms in their own thread, where nobody else can, and both cards are updated", async () => {
  const team = await gated({ approval: { by: ["requester"] } });
  team.erp.handler = () => ({ body: "Refunded." });
  const thread = await team.slack.say({ user: "UNEW", channel: "CSALES", text: `${team.bot} refund it` });
  const cards = await team.posts(2);
  const own = cards.find(({ thread_ts }) => thread_ts === thread);
  await team.slack.press("UMARIA", own, "Approve");
  expect(await team.whispers(1)).toEqual([{ channel: "CSALES", user: "UMARIA", text: CANNOT }]);

  await team.slack.press("UNEW", own, "Approve");
  for (const card of cards) await settles(card, "Approved");
  expect((await team.shows("Refunded.")).thread_ts).toBe(thread);
});

test("a card shows what a model wrote as text, and never the lookup", async () => {
  const lookup = { tool: "get_order", input: { id: { expr: "input.id" } } };
  const note = "``` <!channel> @here \u202e";
  const team = await gated({ lookup, approval: { by: ["manager"], summary: "input.note" } }, { id: "7", note });
  team.erp.handler = () => ({ body: { margin: "confidential" } });
  await (await team.session()).say("Refund it.");
  const [card] = await team.posts(1);
  expect(shown(card)).toContain(String.raw`"\u0060\u0060\u0060 &lt;!channel&gt; @here \u202e"`);
  expect(JSON.stringify(card)).not.toMatch(/<|confidential/);
});

test("arguments that are too long to show cannot be approved in Slack", async () => {
  const { team, slack, card } = await asked(undefined, { id: "7", note: "x".repeat(20_000) });
  expect([hasButtons(card), shown(card)]).toEqual([false, expect.stringContaining("too long")]);
  await slack.react("UMARIA", card, CHECK);
  await team.settled();
  await team.decide((await team.pending())[0].id);
  await settles(card, "Approved");
});

test("an unknown outcome is asked in its own words", async () => {
  const team = await gated({});
  await team.map("root", "UROOT", ["admin"]);
  team.erp.handler = () => "drop";
  await (await team.session()).say("Refund it.");
  const [card] = await team.posts(1);
  await team.slack.press("UROOT", card, "It did not happen");
  await settles(card, "It did not happen");
  expect((await team.admin.get("/approvals")).data).toMatchObject([{ kind: "outcome", status: "rejected" }]);
});
