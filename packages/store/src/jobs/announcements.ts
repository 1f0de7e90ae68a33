import type { Announcement, AnnouncementRef, TenantTransaction } from "@arreio/runtime";
import type { Subscription } from "./subscriptions.ts";

const AUDIT = `
  insert into audit (actor, action, target, detail) values ($1, $2, $3, $4::text::json) returning id::text as "auditId"`;
const SUBSCRIBERS = "select section, name from subscriptions where type = $1";
const READ = `
  select action as type, (extract(epoch from at) * 1000)::float8 as at, target as name, detail from audit where id = $1`;

/** The audit log is to these what a journal is to a session's events: a task only points into it. */
export async function announce(
  tx: TenantTransaction,
  actor: string,
  { type, name, detail }: Omit<Announcement, "at">,
): Promise<void> {
  const [data] = await tx.query<AnnouncementRef>(AUDIT, [actor, type, name, JSON.stringify(detail)]);
  for (const { section, name } of await tx.query<Subscription>(SUBSCRIBERS, [type]))
    tx.addTask(section, { name, data });
}

export async function readAnnouncement(
  tx: TenantTransaction,
  { auditId }: AnnouncementRef,
): Promise<Announcement | undefined> {
  return (await tx.query<Announcement>(READ, [auditId]))[0];
}
