import type { EventRef, TaskHost, TenantTransaction } from "@arreio/runtime";
import type { Settings } from "./settings.ts";
import { type Link, MAX_REQUEST_MS, type Vendor } from "./vendor.ts";

export const SECTION = "channels";

/** A channel's task. Each only says where to look, so it may come late, twice or out of order. */
export type Work =
  /** A session's journal has grown. */
  | EventRef
  /** The lane of this row of the inbox. */
  | { inbox: string }
  | { statuses: true }
  /** A lane of the outbox. */
  | { outbox: string }
  /** A delivery whose failure is to be journaled. */
  | { failed: string }
  /** All that was left when the channel was last in the config. */
  | { resume: true };

/** A channel, as one task has it. */
export interface Channel extends Omit<TaskHost<Settings, Work>, "entry"> {
  name: string;
  settings: Settings;
  vendor: Vendor;
}

export function leave(tx: TenantTransaction, channel: string, data: Work): void {
  tx.addTask(SECTION, { name: channel, data });
}

/** Gives one call of the vendor its deadline. */
export async function withLink<Result>(channel: Channel, call: (link: Link) => Promise<Result>): Promise<Result> {
  const { name, settings, tenant, sessions, http, clock, signal } = channel;
  const deadline = new AbortController();
  const abort = () => deadline.abort();
  const callOff = clock.after(MAX_REQUEST_MS, abort);
  signal.addEventListener("abort", abort);
  try {
    return await call({ name, settings, tenant, sessions, http, clock, signal: deadline.signal });
  } finally {
    callOff();
    signal.removeEventListener("abort", abort);
  }
}

/** One statement, in a transaction of its own. */
export function query<Row>({ tenant }: Pick<Channel, "tenant">, text: string, params: unknown[]): Promise<Row[]> {
  return tenant.transaction((tx) => tx.query<Row>(text, params));
}

/** SQL for a time or an interval, in milliseconds. */
export function ms(expression: string): string {
  return `(extract(epoch from ${expression}) * 1000)::float8`;
}
