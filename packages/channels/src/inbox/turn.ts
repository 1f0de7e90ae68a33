import { backoffMs, fitTransfer } from "@arreio/runtime";
import type { Contact } from "../contacts.ts";
import type { Progress } from "../lane.ts";
import { notify } from "../outbox/queue.ts";
import { tie, tiedSession } from "../ties.ts";
import { type Channel, SECTION, withLink } from "../work.ts";
import { type InboxRow, isOverheard, markHandled, rewrite } from "./table.ts";

const MAX_DOWNLOAD_ATTEMPTS = 4;
const FIRST_RETRY_MS = 1_000;
const MAX_RETRY_MS = 10_000;

type Message = InboxRow<"message">;

/** One step on a burst's way into a session: a file's download, or the accept. */
export async function takeTurn(channel: Channel, contact: Contact, burst: Message[]): Promise<Progress> {
  const { tenant, sessions, name, settings } = channel;
  const last = burst.at(-1) as Message;
  const { conversation, address } = last.body;
  const turn = last.turn ?? last.id;
  const tied = await tenant.transaction((tx) => {
    // Fixed before the accept, so that a repeat after a crash holds the same messages.
    tx.query("update channel_inbox set turn = $1 where id = any($2::bigint[])", [turn, burst.map(({ id }) => id)]);
    return tiedSession(tx, contact, conversation);
  });

  // A session can outlive its agent, or its user's right to it.
  const usable = tied && (await sessions.mayUse(contact.user, tied.agent)) ? tied : undefined;
  if (!usable && !(await sessions.mayUse(contact.user, settings.agent))) {
    await tenant.transaction(async (tx) => {
      if (!burst.every(isOverheard)) {
        tx.audit(SECTION, "channel.refuse", name, { user: contact.user, agent: settings.agent });
        await notify(tx, channel, contact, last, "noAccess");
      }
      await markHandled(tx, burst);
    });
    return "more";
  }

  const withMedia = burst.find(({ body }) => body.media?.length);
  if (withMedia) return download(channel, contact, withMedia);

  const sessionId =
    usable?.id ?? (await sessions.open({ user: contact.user, agent: settings.agent, channel: name, key: turn }));
  await tenant.transaction((tx) => tie(tx, sessionId, { channel: name, contactId: contact.id, conversation, address }));
  const acceptance = await sessions.accept(sessionId, {
    key: turn,
    text: burst.flatMap(({ body }) => body.text || []).join("\n"),
    files: burst.flatMap(({ body }) => body.files ?? []),
  });
  if (acceptance.type === "later") return acceptance;
  if (acceptance.type === "accepted") await tenant.transaction((tx) => markHandled(tx, burst));
  return "more";
}

/** A file that cannot be had leaves a note in its place, so that the agent can ask for it again. */
async function download(channel: Channel, { user }: Contact, row: Message): Promise<Progress> {
  const { tenant, vendor, clock, signal } = channel;
  const { media: [first, ...media] = [], files = [], failures = 0, ...body } = row.body;
  const got = await withLink(channel, (link) => vendor.download(first, link));
  if ("error" in got && signal.aborted) return "more";
  if ("error" in got && got.passing && failures + 1 < MAX_DOWNLOAD_ATTEMPTS) {
    await tenant.transaction((tx) => rewrite(tx, { ...row, body: { ...row.body, failures: failures + 1 } }));
    return { afterMs: backoffMs(clock, failures + 1, FIRST_RETRY_MS, MAX_RETRY_MS) };
  }

  await tenant.transaction(async (tx) => {
    const stored = "error" in got ? got : await tenant.files.add(tx, user, fitTransfer(got));
    const outcome =
      "id" in stored
        ? { files: [...files, stored.id] }
        : { files, text: `${body.text}\n[A file was sent, but could not be received. ${stored.error}]`.trimStart() };
    await rewrite(tx, { ...row, body: { ...body, media, ...outcome } });
  });
  return "more";
}
