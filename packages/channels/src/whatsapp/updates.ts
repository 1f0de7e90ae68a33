import { z } from "zod";
import type { Arrival } from "../vendor.ts";
import { contentOf } from "./content.ts";
import { failureOf, graphError } from "./errors.ts";
import { HOLD_MS } from "./send.ts";
import { idsOf, originOf, PHONE, USER_ID } from "./senders.ts";
import type { WhatsAppSettings } from "./settings.ts";
import type { WhatsApp } from "./shapes.ts";

/** Keeps the items that fit, so that one odd update does not cost a batch the rest. */
function each<Item>(item: z.ZodType<Item>) {
  return z
    .array(z.unknown())
    .catch([])
    .transform((items) => items.flatMap((given) => item.safeParse(given).data ?? []));
}

const maybe = (pattern: RegExp) => z.string().regex(pattern).optional().catch(undefined);
const [phone, userId] = [maybe(PHONE), maybe(USER_ID)];
const id = z.string().regex(/^[!-~]{1,512}$/);
const seconds = z.coerce
  .number()
  .min(1)
  .max(2 ** 32)
  .optional()
  .catch(undefined);

const message = z.looseObject({
  id,
  type: z.string(),
  timestamp: seconds,
  from: phone,
  from_user_id: userId,
  system: z.object({ wa_id: phone, user_id: userId, previous_user_id: userId }).optional().catch(undefined),
});
const status = z.object({
  id,
  status: z.enum(["sent", "delivered", "read", "played", "failed"]),
  timestamp: seconds,
  recipient_id: phone,
  recipient_user_id: userId,
  biz_opaque_callback_data: z.string().optional(),
  errors: each(graphError),
});
const value = z.object({
  metadata: z.object({ phone_number_id: z.string() }),
  contacts: each(z.object({ wa_id: phone, user_id: userId, profile: z.object({ name: maybe(/\S/) }).optional() })),
  messages: each(message),
  statuses: each(status),
  user_preferences: each(
    z.object({ wa_id: phone, user_id: userId, value: z.enum(["stop", "resume"]), timestamp: seconds }),
  ),
  user_id_update: each(
    z.object({ wa_id: phone, user_id: z.object({ previous: userId, current: userId }), timestamp: seconds }),
  ),
});
const notification = z.object({ entry: each(z.object({ changes: each(z.object({ value })) })) });

type Found = Arrival<WhatsApp>;
type Address = WhatsApp["address"];

/** What a notification holds for one number. */
export function arrivalsIn(body: unknown, settings: WhatsAppSettings, now: number): Found[] {
  const time = (timestamp: number | undefined) => (timestamp ? timestamp * 1000 : now);
  return (notification.safeParse(body).data?.entry ?? [])
    .flatMap(({ changes }) => changes.map((change) => change.value))
    .filter(({ metadata }) => metadata.phone_number_id === settings.phoneNumberId)
    .flatMap(({ contacts, messages, statuses, user_preferences, user_id_update }) => [
      ...user_id_update.flatMap(({ wa_id, user_id: { previous, current }, timestamp }) =>
        moved(`moved/${previous}/${current}`, time(timestamp), { userId: previous }, { phone: wa_id, userId: current }),
      ),
      ...messages.flatMap((one) => fromMessage(one, time(one.timestamp), contacts, settings)),
      ...statuses.map((one) => fromStatus(one, time(one.timestamp))),
      ...user_preferences.flatMap(({ wa_id, user_id, value, timestamp }): Found[] => {
        const origin = originOf({ phone: wa_id, userId: user_id });
        const key = `preference/${user_id ?? wa_id}/${value}/${timestamp}`;
        return origin
          ? [{ ...origin, key, at: time(timestamp), type: "consent", given: value === "resume", quiet: true }]
          : [];
      }),
    ]);
}

function fromMessage(
  received: z.infer<typeof message>,
  at: number,
  contacts: z.infer<typeof value>["contacts"],
  { optOutWords, optInWords }: WhatsAppSettings,
): Found[] {
  const { id: key, from, from_user_id, system } = received;
  if (received.type === "system") {
    const was = { phone: from, userId: system?.previous_user_id ?? from_user_id };
    return moved(key, at, was, { phone: system?.wa_id, userId: system?.user_id });
  }
  const contact = contacts.find(({ wa_id, user_id }) => (from ? wa_id === from : user_id === from_user_id));
  const address = { phone: from ?? contact?.wa_id, userId: from_user_id ?? contact?.user_id, messageId: key };
  const origin = originOf(address, contact?.profile?.name);
  const content = contentOf(received);
  // An answer to a group's message would go to its sender in private.
  if (!origin || !content || received.group_id) return [];

  const isOneOf = (words: string[]) =>
    content.type === "message" && !content.media && words.map(bare).includes(bare(content.text));
  if (isOneOf(optOutWords)) return [{ ...origin, key, at, type: "consent", given: false }];
  const said = { ...origin, key, at, ...content };
  return isOneOf(optInWords) ? [{ ...origin, key: `${key}/consent`, at, type: "consent", given: true }, said] : [said];
}

/** Without case, accents or punctuation. */
function bare(text: string): string {
  return text
    .normalize("NFD")
    .replace(/[\p{M}\p{P}]/gu, "")
    .trim()
    .toLowerCase();
}

function moved(key: string, at: number, was: Address, now: Address): Found[] {
  const origin = originOf(now);
  return origin ? [{ ...origin, key, at, type: "moved", was: idsOf(was) }] : [];
}

function fromStatus(given: z.infer<typeof status>, at: number): Found {
  const about = {
    type: "status",
    key: `${given.id}/${given.status}`,
    at,
    vendorId: given.id,
    deliveryId: given.biz_opaque_callback_data,
    ids: idsOf({ phone: given.recipient_id, userId: given.recipient_user_id }),
  } as const;
  if (given.status === "failed")
    return { ...about, status: "failed", failure: failureOf(given.errors[0] ?? { code: 0 }) };
  return { ...about, status: given.status === "played" ? "read" : given.status, holdMs: HOLD_MS };
}
