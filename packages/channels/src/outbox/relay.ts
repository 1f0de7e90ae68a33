import type { EventRef } from "@arreio/runtime";
import { type Channel, leave, query } from "../work.ts";
import { outgoingOf, owedAfter } from "./outgoing.ts";
import { type Letter, laneOf, queue } from "./queue.ts";

const EVENTS_PER_READ = 200;

interface Tie {
  contactId: string;
  conversation: string;
  address: unknown;
  relayedSeq: number;
  owed: boolean;
}

/** Puts what a session has said since the last time in the outbox, in the commit that moves its cursor. */
export async function relay(channel: Channel, ref: EventRef): Promise<void> {
  const { sessionId } = ref;
  const [tie] = await query<Tie>(
    channel,
    `select contact_id as "contactId", conversation, address, relayed_seq as "relayedSeq", owed
     from channel_sessions where session_id = $1 and channel = $2`,
    [sessionId, channel.name],
  );
  if (!tie) return;
  const events = await channel.sessions.read(sessionId, tie.relayedSeq + 1, EVENTS_PER_READ);
  const reached = events.at(-1)?.seq;
  if (reached === undefined) return;

  const letters: Letter[] = [];
  let { owed } = tie;
  for (const event of events) {
    const outgoing = await outgoingOf(channel.sessions, sessionId, event, owed);
    owed = owedAfter(owed, event, outgoing);
    if (outgoing) letters.push({ key: `${sessionId}/${event.seq}`, outgoing, runId: event.runId });
  }
  await channel.tenant.transaction(async (tx) => {
    const moved = await tx.query(
      "update channel_sessions set relayed_seq = $3, owed = $4 where session_id = $1 and relayed_seq = $2 returning 1",
      [sessionId, tie.relayedSeq, reached, owed],
    );
    const { contactId, conversation, address } = tie;
    if (moved.length > 0)
      await queue(tx, channel, { lane: laneOf(contactId, conversation), address, contactId, sessionId }, letters);
    // The task that got there first may have read less.
    if (moved.length === 0 || events.length === EVENTS_PER_READ) leave(tx, channel.name, ref);
  });
}

/** Posts an approval of any session where the channel's deciders are, or updates it there. */
export async function postApproval(channel: Channel, ref: EventRef): Promise<void> {
  const address = channel.vendor.approvalsAddress?.(channel.settings);
  if (address === undefined) return;
  const [event] = await channel.sessions.read(ref.sessionId, ref.seq, 1);
  if (event?.type !== "approval.requested" && event?.type !== "approval.decided") return;
  const approval = await channel.sessions.approval(event.approvalId);
  if (!approval) return;

  // Going by how it stands now makes the order of these tasks of no account.
  const types = approval.status === "pending" ? (["posted"] as const) : (["posted", "settled"] as const);
  const letters = types.map((type) => ({
    key: `${type}/${approval.id}`,
    outgoing: { type, approval },
    runId: event.runId,
  }));
  const to = { lane: `approvals/${channel.name}`, address, sessionId: ref.sessionId };
  await channel.tenant.transaction((tx) => queue(tx, channel, to, letters));
}
