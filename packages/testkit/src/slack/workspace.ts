import type { SlackMessage } from "./messages.ts";

export const TEAM = "T0TEAM";
export const APP = "A0APP";
export const BOT = { user: "U0BOT", bot_id: "B0BOT" };

/** By how a conversation's id starts. Slack's own ids tell less. */
const CONVERSATIONS = [
  { prefix: "C", type: "channel", event: "message.channels", scope: "channels:history" },
  { prefix: "GM", type: "mpim", event: "message.mpim", scope: "mpim:history" },
  { prefix: "G", type: "group", event: "message.groups", scope: "groups:history" },
  { prefix: "D", type: "im", event: "message.im", scope: "im:history" },
];

export const conversationOf = (id: string) => CONVERSATIONS.find(({ prefix }) => id.startsWith(prefix));

/** The scope without which Slack refuses a subscription to each event. */
export const EVENT_SCOPES: Record<string, string> = {
  app_mention: "app_mentions:read",
  reaction_added: "reactions:read",
  ...Object.fromEntries(CONVERSATIONS.map(({ event, scope }) => [event, scope])),
};

export interface Envelope {
  type: "event_callback";
  event_id: string;
  event: Record<string, unknown>;
  [field: string]: unknown;
}

/** What a workspace holds, and the events that it tells an app of. */
export class Workspace {
  readonly messages: SlackMessage[] = [];
  readonly ephemerals: { channel: string; user: string; text: string }[] = [];
  /** Every mention in anything that the bot ever showed, edits included. */
  readonly pings: string[] = [];
  readonly files = new Map<string, { info: object; type: string; content: Buffer }>();
  /** The channels that the bot is not in. */
  readonly left = new Set<string>();
  /** The kinds of event that have happened, whether or not the app subscribed to them. */
  readonly happened = new Set<string>();

  readonly #subscribed: string[];
  readonly #send: (envelope: Envelope) => void;
  #lastMicros = 0;
  #events = 0;

  constructor(subscribed: string[], send: (envelope: Envelope) => void) {
    this.#subscribed = subscribed;
    this.#send = send;
  }

  nextTs(): string {
    this.#lastMicros = Math.max(this.#lastMicros + 1_000, Date.now() * 1000);
    return String(this.#lastMicros).replace(/\d{6}$/, ".$&");
  }

  add(message: Omit<SlackMessage, "ts">): SlackMessage {
    const added = { ...message, ts: this.nextTs() };
    this.messages.push(added);
    return added;
  }

  find(channel: string, ts: string | undefined): SlackMessage | undefined {
    return this.messages.find((message) => message.channel === channel && message.ts === ts);
  }

  /** A mention outside a DM is told twice, as two events. */
  eventsOf(message: SlackMessage, fields: object = {}): Envelope[] {
    const { type, event = "" } = conversationOf(message.channel) ?? {};
    const common = { ...message, team: TEAM, event_ts: message.ts, ...fields };
    const mentions = type !== "im" && message.text.includes(`<@${BOT.user}>`);
    return [
      ...(mentions ? this.wrap("app_mention", { ...common, type: "app_mention", subtype: undefined }) : []),
      ...this.wrap(event, { ...common, type: "message", channel_type: type }),
    ];
  }

  /** An app hears of its own posts and edits too. */
  echo(message: SlackMessage, previous?: SlackMessage): void {
    const { type, event = "" } = conversationOf(message.channel) ?? {};
    const change = { type: "message", subtype: "message_changed", hidden: true, message, previous_message: previous };
    const events = previous
      ? this.wrap(event, { ...change, channel: message.channel, channel_type: type, ts: this.nextTs() })
      : this.eventsOf(message, { app_id: APP });
    for (const envelope of events) this.#send(envelope);
  }

  /** Nothing, unless the app subscribed to it. */
  wrap(subscription: string, event: Envelope["event"]): Envelope[] {
    this.happened.add(subscription);
    if (!this.#subscribed.includes(subscription)) return [];
    const authorizations = [{ enterprise_id: null, team_id: TEAM, user_id: BOT.user, is_bot: true }];
    const about = { team_id: TEAM, api_app_id: APP, event_time: Math.floor(Date.now() / 1000), authorizations };
    return [{ type: "event_callback", event_id: `Ev${++this.#events}`, ...about, event }];
  }
}
