import { durationMs, type Template } from "@arreio/core";
import { z } from "zod";
import { OPTED_OUT } from "../outbox/failures.ts";
import { split } from "../split.ts";
import type { Delivery, Link, Sent } from "../vendor.ts";
import { WINDOW_CLOSED } from "./errors.ts";
import { callGraph } from "./graph.ts";
import type { WhatsAppSettings } from "./settings.ts";
import type { FreeForm, WhatsApp } from "./shapes.ts";

const WINDOW_MS = durationMs("24h");
/** Meta may swap two messages that are both on their way. A phone that is off must not hold the next one up for long. */
export const HOLD_MS = 2_000;
/** Leaves a template's own words some of its 1,024 characters. */
const MAX_CARRIED_CHARS = 700;

const accepted = z.object({ messages: z.array(z.object({ id: z.string().regex(/^[!-~]{1,512}$/) })) });

export function isWindowOpen(heardAt: number | undefined, now: number): boolean {
  return heardAt !== undefined && now - heardAt < WINDOW_MS;
}

export async function send(delivery: Delivery<WhatsApp>, link: Link<WhatsApp>): Promise<Sent<WhatsApp>> {
  const { payload, address, heardAt } = delivery;
  if (payload.type === "template") return sendTemplate(delivery, link, payload.template);
  const isOpen = isWindowOpen(heardAt, link.clock.now());
  if (payload.type === "text")
    return isOpen ? post(delivery, link, freeForm(payload)) : fallBack(delivery, link, payload);

  // A typing sign is not worth a second attempt.
  if (isOpen && address.messageId && !delivery.inDoubt)
    await callMessages(link, { status: "read", message_id: address.messageId, typing_indicator: { type: "text" } });
  return { type: "skipped" };
}

async function fallBack(
  delivery: Delivery<WhatsApp>,
  link: Link<WhatsApp>,
  { text, instead, whole }: FreeForm,
): Promise<Sent<WhatsApp>> {
  if (instead === "nothing") return { type: "skipped" };
  if (instead) return sendTemplate(delivery, link, instead);
  if (!link.settings.template) return { type: "failed", failure: WINDOW_CLOSED };
  if (delivery.optedOut) return { type: "failed", failure: OPTED_OUT };

  const { name, language, carriesText } = link.settings.template;
  const [start, ...rest] = split(oneLine(text), MAX_CARRIED_CHARS);
  const template = { name, language, params: carriesText ? [`${start}${rest.length > 0 ? "…" : ""}`] : [] };
  if (carriesText && whole && rest.length === 0) return sendTemplate(delivery, link, template);
  return { type: "held", meanwhile: { type: "template", template } };
}

async function sendTemplate(
  delivery: Delivery<WhatsApp>,
  link: Link<WhatsApp>,
  template: Template,
): Promise<Sent<WhatsApp>> {
  if (delivery.optedOut) return { type: "failed", failure: OPTED_OUT };
  return post(delivery, link, { type: "template", template: templateBody(template, link.settings) });
}

async function post(
  { id, address }: Delivery<WhatsApp>,
  link: Link<WhatsApp>,
  message: object,
): Promise<Sent<WhatsApp>> {
  const answer = await callMessages(link, {
    recipient_type: "individual",
    // Without the plus, Meta may put the business's own country code in front.
    ...(address.phone ? { to: `+${address.phone}` } : { recipient: address.userId }),
    // It comes back in statuses, which then tell of a message even if this request's answer is lost.
    biz_opaque_callback_data: id,
    ...message,
  });
  if ("failure" in answer) return answer.lost ? { type: "lost" } : { type: "failed", failure: answer.failure };
  const vendorId = accepted.safeParse(answer.json).data?.messages[0]?.id;
  return vendorId ? { type: "sent", vendorId, holdMs: HOLD_MS } : { type: "lost" };
}

function callMessages(link: Link<WhatsApp>, body: object) {
  return callGraph(link, `${link.settings.phoneNumberId}/messages`, { messaging_product: "whatsapp", ...body });
}

function freeForm({ text, buttons }: FreeForm): object {
  // A preview would have Meta fetch whatever address a model wrote.
  if (!buttons) return { type: "text", text: { body: text, preview_url: false } };
  const action = { buttons: buttons.map((reply) => ({ type: "reply", reply })) };
  return { type: "interactive", interactive: { type: "button", body: { text }, action } };
}

function templateBody({ name, language, params }: Template, settings: WhatsAppSettings): object {
  const parameters = params.map((param) => ({ type: "text", text: oneLine(param) }));
  const components = parameters.length > 0 ? [{ type: "body", parameters }] : undefined;
  return { name, language: { code: language ?? settings.language }, components };
}

/** Meta refuses a parameter with a line break, a tab or a run of spaces. */
function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}
