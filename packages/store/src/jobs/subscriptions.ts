import type { JournalEvent } from "@arreio/core";
import { CHANNELS, concernsChannel, type EventRef, type SubscriptionType, subscribableAs } from "@arreio/runtime";
import type { Connection } from "../database/backend.ts";
import type { SectionTask } from "./jobs.ts";

export interface Subscription {
  type: SubscriptionType;
  section: string;
  name: string;
}

const ADD = `
  insert into subscriptions (type, section, name, config_version)
  select type, section, name, $2 from json_to_recordset($1::text::json) as wanted (type text, section text, name text)
  on conflict do nothing`;
const REMOVE = "delete from subscriptions where section = $1 and name = $2 and config_version = $3 returning type";

export function replaceSubscriptions(connection: Connection, wanted: Subscription[], configVersion: number) {
  connection.query("delete from subscriptions");
  if (wanted.length > 0) connection.query(ADD, [JSON.stringify(wanted), configVersion]);
}

/** Leaves alone those of a later config, which may have put right whatever was wrong. */
export async function unsubscribe(connection: Connection, section: string, name: string, configVersion: number) {
  return (await connection.query(REMOVE, [section, name, configVersion])).length > 0;
}

/** The tasks that must commit with these events. */
export function tasksFor(
  subscriptions: Subscription[],
  channel: string | null,
  sessionId: string,
  events: JournalEvent[],
) {
  const about = ({ seq }: JournalEvent): EventRef => ({ sessionId, seq });
  const tasks = events.flatMap((event): SectionTask[] =>
    subscriptions
      .filter(({ type }) => type === subscribableAs(event))
      .map(({ section, name }) => ({ section, name, data: about(event) })),
  );
  const news = channel !== null && events.findLast(concernsChannel);
  return news ? [...tasks, { section: CHANNELS, name: channel, data: about(news) }] : tasks;
}
