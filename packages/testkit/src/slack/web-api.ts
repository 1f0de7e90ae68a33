import { blocks, metadata, pingsOf, type SlackMessage } from "./messages.ts";
import { BOT, conversationOf, type Workspace } from "./workspace.ts";

const MAX_POST_CHARS = 40_000;
const MAX_UPDATE_BYTES = 4_000;
/** As for an app with the reduced limits. */
const MESSAGES_PER_PAGE = 15;

export type Arguments = Record<string, string | undefined>;

/** What Slack answers with a 200 and `ok: false`. */
export class Refusal extends Error {}

interface Method {
  scope(args: Arguments): string;
  run(workspace: Workspace, args: Arguments): object;
}

const write = () => "chat:write";
const history = ({ channel = "" }: Arguments) => conversationOf(channel)?.scope ?? "channels:history";

export const METHODS: Record<string, Method> = {
  "chat.postMessage": {
    scope: write,
    run(workspace, args) {
      const channel = channelOf(workspace, args);
      const content = contentOf(workspace, args, "none");
      // Slack takes a thread that does not exist for none.
      const thread_ts = workspace.find(channel, args.thread_ts)?.ts;
      const message = workspace.add({ ...BOT, channel, thread_ts, ...content });
      message.text = message.text.slice(0, MAX_POST_CHARS);
      workspace.echo(message);
      return { channel, ts: message.ts, message };
    },
  },
  "chat.update": {
    scope: write,
    run(workspace, args) {
      const message = ownMessage(workspace, args, "cant_update_message");
      if (Buffer.byteLength(args.text ?? "") > MAX_UPDATE_BYTES) throw new Refusal("msg_too_long");
      const previous = { ...message };
      const content = contentOf(workspace, args, "client");
      Object.assign(message, content, { metadata: content.metadata ?? message.metadata });
      workspace.echo(message, previous);
      return { channel: message.channel, ts: message.ts, text: message.text };
    },
  },
  "chat.delete": {
    scope: write,
    run(workspace, args) {
      const message = ownMessage(workspace, args, "cant_delete_message");
      workspace.messages.splice(workspace.messages.indexOf(message), 1);
      return { channel: message.channel, ts: message.ts };
    },
  },
  "chat.postEphemeral": {
    scope: write,
    run(workspace, args) {
      const channel = channelOf(workspace, args);
      if (!args.user) throw new Refusal("user_not_in_channel");
      workspace.ephemerals.push({ channel, user: args.user, text: contentOf(workspace, args, "none").text });
      return { message_ts: workspace.nextTs() };
    },
  },
  "conversations.history": {
    scope: history,
    run(workspace, args) {
      const channel = channelOf(workspace, args);
      const messages = workspace.messages.filter((message) => message.channel === channel && !message.thread_ts);
      return page(messages.reverse(), args);
    },
  },
  "conversations.replies": {
    scope: history,
    run(workspace, args) {
      const root = workspace.find(channelOf(workspace, args), args.ts);
      if (!root) throw new Refusal("thread_not_found");
      const replies = workspace.messages.filter((one) => one.channel === root.channel && one.thread_ts === root.ts);
      const found = page(replies, args);
      return { ...found, messages: [shown(root, args), ...found.messages] };
    },
  },
  "files.info": {
    scope: () => "files:read",
    run(workspace, { file = "" }) {
      const found = workspace.files.get(file);
      if (!found) throw new Refusal("file_not_found");
      return { file: found.info };
    },
  },
};

function channelOf(workspace: Workspace, { channel = "" }: Arguments): string {
  if (!conversationOf(channel)) throw new Refusal("channel_not_found");
  if (workspace.left.has(channel)) throw new Refusal("not_in_channel");
  return channel;
}

function ownMessage(workspace: Workspace, args: Arguments, notOwn: string): SlackMessage {
  const message = workspace.find(channelOf(workspace, args), args.ts);
  if (!message) throw new Refusal("message_not_found");
  if (message.bot_id !== BOT.bot_id) throw new Refusal(notOwn);
  return message;
}

function contentOf(workspace: Workspace, args: Arguments, defaultParse: string) {
  const content = {
    text: args.text ?? "",
    blocks: args.blocks === undefined ? undefined : blocks.safeParse(JSON.parse(args.blocks)).data,
    metadata: args.metadata === undefined ? undefined : metadata.safeParse(JSON.parse(args.metadata)).data,
  };
  if (args.blocks !== undefined && !content.blocks) throw new Refusal("invalid_blocks");
  if (args.metadata !== undefined && !content.metadata) throw new Refusal("invalid_metadata_format");
  if (!content.text.trim() && !content.blocks?.length) throw new Refusal("no_text");
  const linksNames = ["true", "1"].includes(args.link_names ?? "") || (args.parse ?? defaultParse) !== "none";
  workspace.pings.push(...pingsOf(content, linksNames));
  return content;
}

function page(messages: SlackMessage[], args: Arguments) {
  const recent = messages.filter(({ ts }) => Number(ts) > Number(args.oldest ?? 0));
  const from = Number(args.cursor ?? 0);
  const to = from + Math.min(Number(args.limit ?? 100), MESSAGES_PER_PAGE);
  return {
    messages: recent.slice(from, to).map((message) => shown(message, args)),
    has_more: to < recent.length,
    response_metadata: { next_cursor: to < recent.length ? String(to) : "" },
  };
}

function shown({ channel: _, metadata, ...message }: SlackMessage, args: Arguments) {
  const all = ["true", "1"].includes(args.include_all_metadata ?? "");
  return { type: "message", ...message, metadata: metadata && (all ? metadata : { event_type: metadata.event_type }) };
}
