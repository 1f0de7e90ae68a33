import type { TenantTransaction } from "@arreio/runtime";
import { type Contact, moveContact, recognize, recordConsent, recordHeard } from "../contacts.ts";
import { type Progress, workLane } from "../lane.ts";
import { notify, release } from "../outbox/queue.ts";
import { hasSessions } from "../ties.ts";
import { type Channel, query } from "../work.ts";
import { burstOf, MAX_BURST } from "./burst.ts";
import { attribute, type InboxRow, ignore, isOverheard, markHandled, unhandled } from "./table.ts";
import { takeTurn } from "./turn.ts";

/** How long what is overheard waits for a session that another message, which may come after it, is about to open. */
const OPENING_MS = 4_000;
/** How long a decision waits for us to learn the id of the message that it names. */
const MAX_EARLY_MS = 120_000;
const EARLY_RETRY_MS = 1_000;

/** Handles what one sender did in one conversation, in order. */
export async function readInbox(channel: Channel, rowId: string): Promise<void> {
  const [row] = await query<{ lane: string }>(channel, "select lane from channel_inbox where id = $1", [rowId]);
  if (row) await workLane(channel, row.lane, { inbox: rowId }, () => step(channel, row.lane));
}

async function step(channel: Channel, lane: string): Promise<Progress> {
  const { tenant, name, settings } = channel;
  const rows = await tenant.transaction((tx) => unhandled(tx, lane, MAX_BURST + 1));
  const [head] = rows;
  if (!head) return "idle";
  const finish = async (last?: (tx: TenantTransaction) => Promise<unknown>) => {
    await tenant.transaction((tx) => Promise.all([last?.(tx), markHandled(tx, [head])]));
    return "more" as const;
  };

  const { body } = head;
  if (body.type === "moved") return finish((tx) => moveContact(tx, name, body.was, body));
  // What is not meant for the agent must not make a user of its sender.
  if (body.type === "message" && body.overheard) {
    if (!(await tenant.transaction((tx) => hasSessions(tx, name, body.conversation)))) {
      const afterMs = settings.burst + OPENING_MS - head.ageMs;
      if (afterMs > 0 && rows.every(isOverheard)) return { afterMs };
      return finish((tx) => ignore(tx, head));
    }
  }
  const early =
    body.type === "decision" && "vendorId" in body && head.ageMs < MAX_EARLY_MS && (await isAsking(channel));
  const approvalId = body.type === "decision" ? await approvalOf(channel, body) : undefined;
  if (body.type === "decision" && approvalId === undefined) return early ? { afterMs: EARLY_RETRY_MS } : finish();

  const burst = body.type === "message" ? burstOf(rows, settings.burst) : [];
  if ("afterMs" in burst) return burst;
  const latest = (burst.at(-1) ?? head).body;
  const contact = await tenant.transaction(async (tx) => {
    const found = await recognize(tx, { name, type: settings.type }, latest);
    await attribute(tx, lane, found.id);
    if (!(body.type === "consent" && body.quiet)) await recordHeard(tx, found.id, latest.at);
    if (body.type !== "consent") await release(tx, name, found.id);
    return found;
  });

  if (body.type === "message") return takeTurn(channel, contact, burst);
  if (body.type === "consent") return finish((tx) => consent(tx, channel, contact, { ...head, body }));
  const decision = { key: head.id, approvalId: approvalId as string, yes: body.approved };
  // Default roles give no say in another's run: an unmapped sender could be that very user.
  const hasSay = contact.mapped || (await channel.sessions.approval(decision.approvalId))?.user === contact.user;
  const verdict = hasSay ? await channel.sessions.decide(contact.user, decision) : "forbidden";
  if (verdict === "decided") return finish();
  const notice = verdict === "settled" ? "alreadySettled" : "cannotDecide";
  return finish((tx) => notify(tx, channel, contact, head, notice));
}

async function approvalOf(channel: Channel, body: InboxRow<"decision">["body"]): Promise<string | undefined> {
  if ("approvalId" in body) return body.approvalId;
  const asking =
    "select topic from channel_outbox where channel = $1 and vendor_id = $2 and kind in ('asked', 'posted')";
  return (await query<{ topic: string }>(channel, asking, [channel.name, body.vendorId]))[0]?.topic;
}

/** Whether a request for an approval may be showing already, under an id that is not yet known. */
async function isAsking(channel: Channel): Promise<boolean> {
  const unanswered = `select from channel_outbox where channel = $1 and kind in ('asked', 'posted')
    and (status = 'sending' or (status = 'pending' and in_doubt)) limit 1`;
  return (await query(channel, unanswered, [channel.name])).length > 0;
}

async function consent(tx: TenantTransaction, channel: Channel, contact: Contact, row: InboxRow<"consent">) {
  const { given, quiet } = row.body;
  if (!(await recordConsent(tx, contact.id, row.body))) return;
  if (given === contact.optedOut)
    tx.audit("channels", given ? "channel.opt_in" : "channel.opt_out", channel.name, { user: contact.user });
  if (!given && !quiet) await notify(tx, channel, contact, row, "optedOut");
}
