import { createHmac, randomBytes, randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import { type Exchange, listen, sendJson } from "./listen.ts";
import { type MessageRequest, messageRequest, typingRequest } from "./whatsapp-rules.ts";

const WINDOW_MS = 24 * 3_600_000;
const HOOK_RETRY_MS = 500;
const MAX_HOOK_ATTEMPTS = 120;

export interface WhatsAppOptions {
  phoneNumberId?: string;
  token?: string;
  appSecret?: string;
  /** The approved templates' bodies, by name, with {{1}} for the first parameter. */
  templates?: Record<string, string>;
  port?: number;
}

/** Someone with a phone. `phone` is as Meta spells it, and `dialled` is another number that reaches them. */
export interface WhatsAppAccount {
  phone?: string;
  dialled?: string;
  userId?: string;
  name?: string;
}

/** A message that Meta took. */
export interface WhatsAppMessage {
  id: string;
  to: WhatsAppAccount;
  /** As the phone shows it, also for a template. */
  text: string;
  template?: string;
  buttons?: { id: string; title: string }[];
  request: MessageRequest;
}

/**
 * `hang`: it is taken, and never answered. `lose`: it is taken, and the connection breaks. `drop`: that breaks first.
 * `failLater`: a `failed` status with this code.
 */
export type WhatsAppFault =
  { status: number; code: number; retryAfter?: number } | { failLater: number } | "hang" | "lose" | "drop";

class GraphError extends Error {
  readonly status: number;
  readonly code: number;

  constructor(status: number, code: number, message: string) {
    super(message);
    this.status = status;
    this.code = code;
  }
}

/** A stand-in for the WhatsApp Cloud API and the phones behind it, which refuses what Meta refuses. */
export async function startWhatsApp(options: WhatsAppOptions = {}) {
  const { phoneNumberId = "106540352242922", token = "whatsapp-token", appSecret = "whatsapp-app-secret" } = options;
  const accounts: WhatsAppAccount[] = [];
  const heardAt = new Map<WhatsAppAccount, number>();
  const written = new Set<string>();
  const media = new Map<string, { type: string; content: Buffer; url?: string }>();
  const closing = new AbortController();
  const newId = () => `wamid.${randomBytes(24).toString("base64")}`;
  const seconds = (at = Date.now()) => `${Math.floor(at / 1000)}`;

  async function serve(exchange: Exchange): Promise<void> {
    const { request, response, url, body } = exchange;
    if (request.headers.authorization !== `Bearer ${token}`)
      throw new GraphError(401, 190, "Invalid OAuth access token");
    const [, root = "", id = "", edge] = url.pathname.split("/");
    const file = request.method === "GET" && media.get(id);
    if (file && root === "attachments") return void response.end(file.content);
    if (!/^v\d+\.0$/.test(root)) throw new GraphError(400, 2500, "Unknown path components");
    if (file) {
      const about = { id, mime_type: file.type, file_size: file.content.length, messaging_product: "whatsapp" };
      return sendJson(response, 200, { ...about, url: file.url ?? `${server.url}/attachments/${id}` });
    }
    if (request.method !== "POST" || id !== phoneNumberId || edge !== "messages")
      throw new GraphError(400, 100, `Object with ID '${id}' does not exist`);

    const json = JSON.parse(body);
    if (!("status" in json)) return take(exchange, parse(messageRequest, json));
    const { message_id } = parse(typingRequest, json);
    if (!written.has(message_id)) refuse("message_id is not that of a message from a user");
    server.typing.push(message_id);
    sendJson(response, 200, { success: true });
  }

  function refuse(reason: string): never {
    server.rejections.push(reason);
    throw new GraphError(400, 100, reason);
  }

  function parse<Request>(schema: z.ZodType<Request>, json: unknown): Request {
    const { data, error } = schema.safeParse(json);
    return error ? refuse(z.prettifyError(error)) : data;
  }

  function take({ response }: Exchange, request: MessageRequest): void {
    server.attempts.push({ at: Date.now(), request });
    const fault = server.faults.shift();
    if (fault === "drop") return void response.destroy();
    if (typeof fault === "object" && "status" in fault) {
      if (fault.retryAfter) response.setHeader("retry-after", fault.retryAfter);
      throw new GraphError(fault.status, fault.code, "A fault that the test asked for");
    }

    const dialled = request.to?.slice(1);
    const to = accounts.find((one) =>
      dialled ? [one.phone, one.dialled].includes(dialled) : one.userId === request.recipient,
    );
    const message = { id: newId(), to: to ?? { phone: dialled }, request, ...shown(request) };
    const isShut = request.type !== "template" && Date.now() - (heardAt.get(message.to) ?? 0) > WINDOW_MS;
    // As at Meta, these are known only after the request has been answered.
    const failure = typeof fault === "object" ? fault.failLater : !to ? 131026 : isShut ? 131047 : undefined;
    if (failure === undefined) server.messages.push(message);

    const contacts = [{ input: request.to ?? request.recipient, wa_id: message.to.phone, user_id: message.to.userId }];
    if (fault === "lose") response.destroy();
    else if (fault !== "hang")
      sendJson(response, 200, { messaging_product: "whatsapp", contacts, messages: [{ id: message.id }] });
    for (const status of failure === undefined ? server.statuses : ["failed"])
      void insist(statusOf(message, status, failure));
  }

  function shown(request: MessageRequest): Pick<WhatsAppMessage, "text" | "template" | "buttons"> {
    if (request.type === "text") return { text: request.text.body };
    if (request.type === "interactive")
      return {
        text: request.interactive.body.text,
        buttons: request.interactive.action.buttons.map(({ reply }) => reply),
      };
    const { name, components } = request.template;
    const body = server.templates[name];
    if (body === undefined) throw new GraphError(404, 132001, "Template name does not exist in the translation");
    const params = components?.[0].parameters ?? [];
    if (params.length !== new Set(body.match(/\{\{\d+\}\}/g)).size)
      throw new GraphError(400, 132000, "Number of parameters does not match the expected number of params");
    return { template: name, text: body.replace(/\{\{(\d+)\}\}/g, (_, place) => params[place - 1]?.text ?? "") };
  }

  function change(field: string, value: object) {
    const metadata = { display_phone_number: "15550783881", phone_number_id: phoneNumberId };
    return { field, value: { messaging_product: "whatsapp", metadata, ...value } };
  }

  function statusOf({ id, to, request }: WhatsAppMessage, status: string, code?: number) {
    const about = { id, status, timestamp: seconds(), recipient_id: to.phone, recipient_user_id: to.userId };
    const errors = code && [{ code, title: "Message failed", error_data: { details: `It failed with ${code}.` } }];
    return change("messages", {
      statuses: [{ ...about, biz_opaque_callback_data: request.biz_opaque_callback_data, errors }],
    });
  }

  /** Sends one signed notification with these changes, in the order given. */
  async function notify(...changes: object[]): Promise<Response> {
    const notification = { object: "whatsapp_business_account", entry: [{ id: "102290129340398", changes }] };
    // Meta escapes what is not ASCII, so a signature over parsed and rewritten JSON would not match.
    const body = JSON.stringify(notification).replace(
      /[^ -~]/g,
      (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`,
    );
    const signature = `sha256=${createHmac("sha256", appSecret).update(body).digest("hex")}`;
    const headers = { "content-type": "application/json", "x-hub-signature-256": signature };
    const response = await fetch(server.hookUrl(), { method: "POST", headers, body, signal: closing.signal });
    await response.arrayBuffer();
    return response;
  }

  /** Until it is acknowledged, as Meta does. */
  async function insist(update: object): Promise<void> {
    for (let attempt = 0; attempt < MAX_HOOK_ATTEMPTS && !closing.signal.aborted; attempt++) {
      if ((await notify(update).catch(() => undefined))?.ok) return;
      await sleep(HOOK_RETRY_MS, undefined, { ref: false });
    }
  }

  function person(account: WhatsAppAccount) {
    accounts.push(account);
    /** The change that tells of a message, for `notify`: to be sent once, twice, late or in a batch. */
    const write = (type: string, content: unknown, at = Date.now()) => {
      const { phone, userId, name } = account;
      const id = newId();
      written.add(id);
      heardAt.set(account, Math.max(at, heardAt.get(account) ?? 0));
      return change("messages", {
        contacts: [{ profile: { name }, wa_id: phone, user_id: userId }],
        messages: [{ from: phone, from_user_id: userId, id, timestamp: seconds(at), type, [type]: content }],
      });
    };
    return {
      account,
      write,
      say: (body: string, at?: number) => notify(write("text", { body }, at)),
      press: (button: { id: string; title: string }) =>
        notify(write("interactive", { type: "button_reply", button_reply: button })),
      /** `url` takes the place of the stand-in's own address for the file. */
      attach(kind: string, file: { type: string; content: Buffer; url?: string }, more: object = {}) {
        const id = `${randomInt(2 ** 47)}`;
        media.set(id, file);
        return notify(write(kind, { id, mime_type: file.type, ...more }));
      },
      /** As if 24 hours had passed since they last wrote. */
      closeWindow: () => void heardAt.delete(account),
      /** What their phone shows. */
      received: () => server.messages.filter(({ to }) => to === account),
    };
  }

  const listener = await listen(
    (exchange) =>
      serve(exchange).catch((error) => {
        if (!(error instanceof GraphError)) throw error;
        const { status, code, message } = error;
        sendJson(exchange.response, status, {
          error: { message: `(#${code}) ${message}`, type: "OAuthException", code },
        });
      }),
    options.port,
  );
  const server = {
    /** A channel's `apiUrl`. */
    url: listener.url,
    phoneNumberId,
    token,
    appSecret,
    templates: options.templates ?? {},
    /** Set this to give the address of the channel's hook. */
    hookUrl: (): string => "",
    /** What follows each message that is taken. */
    statuses: ["sent", "delivered"],
    /** Each valid send takes the next of these. */
    faults: [] as (WhatsAppFault | undefined)[],
    attempts: [] as { at: number; request: MessageRequest }[],
    /** What reached a phone. */
    messages: [] as WhatsAppMessage[],
    /** The messages under which a typing sign was shown. */
    typing: [] as string[],
    /** Why each malformed request was refused. */
    rejections: [] as string[],
    person,
    change,
    statusOf,
    notify,
    close() {
      closing.abort();
      return listener.close();
    },
  };
  return server;
}
