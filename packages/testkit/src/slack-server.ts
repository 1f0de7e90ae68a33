import { createHmac } from "node:crypto";
import { type Exchange, listen, sendJson } from "./listen.ts";
import type { SlackMessage } from "./slack/messages.ts";
import { type Arguments, METHODS, Refusal } from "./slack/web-api.ts";
import { APP, BOT, type Envelope, EVENT_SCOPES, TEAM, Workspace } from "./slack/workspace.ts";

const ACKNOWLEDGE_MS = 3_000;
/** A channel takes a post each second, and short bursts. `chat.update` is in tier 3. */
const RATES: Record<string, { calls: number; ms: number; perChannel?: true }> = {
  "chat.postMessage": { calls: 4, ms: 3_000, perChannel: true },
  "chat.update": { calls: 50, ms: 60_000 },
};

export interface SlackApp {
  /** The bot's scopes and events, as in the app's manifest. */
  scopes: string[];
  events: string[];
}

export type SlackFault =
  /** 429, with this many seconds. */
  | { retryAfter: number }
  | { status: number }
  | { error: string }
  /** Closes the connection, before or after doing what was asked. */
  | { drop: "before" | "after" }
  /** Does what was asked, and answers only when this settles. */
  | { hold: Promise<unknown> };

export interface SlackWriting {
  user: string;
  channel: string;
  text: string;
  thread?: string;
  /** A `withheld` file comes as its id alone, as in a channel that is shared with another company. */
  files?: { name: string; type: string; content: Buffer | string; withheld?: true; fields?: object }[];
  /** Added to the events. */
  fields?: object;
}

/** A workspace with one app in it: Slack's Web API, its file host, and the signed requests that it sends to the app. */
export async function startSlackServer({ scopes, events }: SlackApp) {
  const unscoped = events.find((event) => !scopes.includes(EVENT_SCOPES[event] ?? ""));
  if (unscoped) throw new Error(`The event ${unscoped} needs the scope ${EVENT_SCOPES[unscoped]}.`);

  // The app may be down, or gone with its test.
  const workspace = new Workspace(events, (envelope) => void deliver(envelope).catch(() => {}));
  const faults = new Map<string, SlackFault[]>();
  const admitted = new Map<string, number[]>();
  const listener = await listen(async (exchange) =>
    exchange.url.pathname.startsWith("/api/") ? answer(exchange) : download(exchange),
  );

  const authorized = ({ request }: Exchange) => request.headers.authorization === `Bearer ${slack.token}`;

  async function answer(exchange: Exchange): Promise<void> {
    const { request, response, url, body } = exchange;
    const name = url.pathname.slice("/api/".length);
    const args: Arguments = Object.fromEntries(new URLSearchParams(body));
    slack.calls.push({ method: name, args, at: Date.now() });

    const fault = faults.get(name)?.shift() ?? overRate(name, args);
    if (fault && "retryAfter" in fault) {
      response.setHeader("retry-after", fault.retryAfter);
      return sendJson(response, 429, { ok: false, error: "ratelimited" });
    }
    if (fault && "status" in fault) return void response.writeHead(fault.status).end("<html>Server Error</html>");
    if (fault && "error" in fault) return sendJson(response, 200, { ok: false, error: fault.error });
    if (fault && "drop" in fault && fault.drop === "before") return void response.destroy();

    let result: object;
    try {
      const method = METHODS[name];
      if (!method) throw new Refusal("unknown_method");
      if (request.headers["content-type"] !== "application/x-www-form-urlencoded")
        throw new Refusal("invalid_post_type");
      if (!authorized(exchange)) throw new Refusal("invalid_auth");
      if (!scopes.includes(method.scope(args))) throw new Refusal("missing_scope");
      slack.scopesUsed.add(method.scope(args));
      result = { ok: true, ...method.run(workspace, args) };
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      slack.rejections.push(`${name}: ${error.message}`);
      result = { ok: false, error: error.message };
    }
    if (fault && "drop" in fault) return void response.destroy();
    await fault?.hold;
    sendJson(response, 200, result);
  }

  function overRate(name: string, { channel }: Arguments): SlackFault | undefined {
    const rate = RATES[name];
    if (!rate) return undefined;
    const key = rate.perChannel ? `${name}/${channel}` : name;
    const recent = (admitted.get(key) ?? []).filter((at) => at > Date.now() - rate.ms);
    if (recent.length < rate.calls) return void admitted.set(key, [...recent, Date.now()]);
    slack.rejections.push(`${name}: ratelimited`);
    return { retryAfter: Math.ceil((Math.min(...recent) + rate.ms - Date.now()) / 1000) };
  }

  function download(exchange: Exchange): void {
    const file = workspace.files.get(exchange.url.pathname.split("/")[2] ?? "");
    const fault = faults.get("download")?.shift();
    if (fault && "status" in fault) exchange.response.writeHead(fault.status).end();
    else if (!file) exchange.response.writeHead(404).end();
    else if (!fault && authorized(exchange) && scopes.includes("files:read")) {
      const headers = { "content-type": file.type, "content-disposition": "attachment" };
      exchange.response.writeHead(200, headers).end(file.content);
    } else {
      exchange.response.writeHead(200, { "content-type": "text/html; charset=utf-8" });
      exchange.response.end("<!DOCTYPE html><title>Sign in | Slack</title>");
    }
  }

  function upload({ name, type, content, withheld, fields }: NonNullable<SlackWriting["files"]>[number]): object {
    const id = `F${workspace.files.size + 1}`;
    const bytes = Buffer.from(content);
    const url_private_download = `${listener.url}/files-pri/${id}/download/${encodeURIComponent(name)}`;
    const info = { id, name, mimetype: type, size: bytes.length, mode: "hosted", url_private_download, ...fields };
    workspace.files.set(id, { info, type, content: bytes });
    return withheld ? { id, mode: "file_access", file_access: "check_file_info" } : info;
  }

  /** Signs a body and sends it to the app. */
  async function send(
    body: string,
    headers: Record<string, string>,
    { secret = slack.signingSecret, at = Date.now() } = {},
  ) {
    const timestamp = String(Math.floor(at / 1000));
    const signature = `v0=${createHmac("sha256", secret).update(`v0:${timestamp}:${body}`).digest("hex")}`;
    const response = await fetch(slack.requestUrl(), {
      method: "POST",
      headers: { "x-slack-request-timestamp": timestamp, "x-slack-signature": signature, ...headers },
      body,
      signal: AbortSignal.timeout(ACKNOWLEDGE_MS),
    });
    return { status: response.status, body: await response.text() };
  }

  function deliver(envelope: object, { retry = 0, ...signing }: { retry?: number; secret?: string; at?: number } = {}) {
    const marks = retry > 0 && { "x-slack-retry-num": String(retry), "x-slack-retry-reason": "http_timeout" };
    // Slack escapes slashes, so a signature over JSON that was written again would not match.
    const body = JSON.stringify(envelope).replaceAll("/", "\\/");
    return send(body, { "content-type": "application/json", ...marks }, signing);
  }

  async function deliverAll(envelopes: Envelope[]): Promise<void> {
    for (const envelope of envelopes) {
      const { status, body } = await deliver(envelope);
      if (status !== 200) throw new Error(`The app answered ${status}: ${body}`);
    }
  }

  /** Adds a person's message, and gives its events without delivering them. */
  function write({ user, channel, text, thread, files, fields }: SlackWriting) {
    const message = workspace.add({ user, channel, text, thread_ts: thread });
    const shared = files && { subtype: "file_share", files: files.map(upload) };
    return { ts: message.ts, events: workspace.eventsOf(message, { ...shared, ...fields }) };
  }

  const slack = {
    apiUrl: `${listener.url}/api`,
    token: "xoxb-stand-in",
    signingSecret: "stand-in-signing-secret",
    botUser: BOT.user,
    /** Where the app is now. */
    requestUrl: (): string => {
      throw new Error("Set requestUrl first.");
    },
    workspace,
    calls: [] as { method: string; args: Arguments; at: number }[],
    /** What Slack would have refused. Faults that were asked for are not here. */
    rejections: [] as string[],
    /** Those that its subscriptions need, and those that its calls have needed. */
    scopesUsed: new Set(events.map((event) => EVENT_SCOPES[event])),
    /** The bot's messages as they now stand, oldest first. */
    posts: () => workspace.messages.filter(({ bot_id }) => bot_id === BOT.bot_id),
    /** The next calls of a method, or of `download`, meet these in turn. */
    fail: (method: string, ...next: SlackFault[]) => void faults.set(method, [...(faults.get(method) ?? []), ...next]),
    send,
    deliver,
    write,

    async say(writing: SlackWriting): Promise<string> {
      const { ts, events } = write(writing);
      await deliverAll(events);
      return ts;
    },

    async react(user: string, { channel, ts, user: item_user }: SlackMessage, reaction: string): Promise<Envelope[]> {
      const item = { type: "message", channel, ts };
      const event = { type: "reaction_added", user, reaction, item_user, item, event_ts: workspace.nextTs() };
      const envelopes = workspace.wrap("reaction_added", event);
      await deliverAll(envelopes);
      return envelopes;
    },

    /** Presses the button with this label, in the message as it is given. */
    press(user: string, message: SlackMessage, label: string) {
      const buttons = message.blocks?.flatMap((block) => (block.type === "actions" ? block.elements : []));
      const button = buttons?.find(({ text }) => text.text === label);
      if (!button) throw new Error(`The message has no button "${label}".`);
      const payload = JSON.stringify({
        type: "block_actions",
        api_app_id: APP,
        team: { id: TEAM },
        user: { id: user, team_id: TEAM },
        channel: { id: message.channel },
        container: { type: "message", channel_id: message.channel, message_ts: message.ts, is_ephemeral: false },
        message,
        actions: [{ ...button, block_id: "b1", action_ts: workspace.nextTs() }],
      });
      return send(new URLSearchParams({ payload }).toString(), { "content-type": "application/x-www-form-urlencoded" });
    },

    close: listener.close,
  };
  return slack;
}
