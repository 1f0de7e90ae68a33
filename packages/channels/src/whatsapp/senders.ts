import type { Origin } from "../vendor.ts";
import type { WhatsApp } from "./shapes.ts";

export const PHONE = /^[1-9]\d{6,14}$/;
/** A business-scoped user id. */
export const USER_ID = /^[A-Z]{2}\.(ENT\.)?[A-Za-z0-9]{1,128}$/;

/** A mobile line that Meta may spell with or without one digit: what comes before it, and after. */
const OPTIONAL_DIGITS = [
  // Brazil's ninth. A number that would begin with 2 to 5 without it is a landline, and someone else's.
  { digit: "9", pattern: /^(55[1-9]{2})9?([6-9]\d{7})$/ },
  { digit: "1", pattern: /^(52)1?([2-9]\d{9})$/ },
];

/** Every way to write a number, starting with the one given. */
export function spellings(phone: string): string[] {
  const others = OPTIONAL_DIGITS.flatMap(({ digit, pattern }) => {
    const [, before, after] = pattern.exec(phone) ?? [];
    return before ? [`${before}${digit}${after}`, `${before}${after}`] : [];
  });
  return [...new Set([phone, ...others])].flatMap((digits) => [digits, `+${digits}`]);
}

export function idsOf({ phone, userId }: WhatsApp["address"]): string[] {
  return [...(userId ? [userId] : []), ...(phone ? spellings(phone) : [])];
}

/** Nothing, for an address that names nobody. */
export function originOf(address: WhatsApp["address"], name?: string): Origin<WhatsApp> | undefined {
  const [first, ...rest] = idsOf(address);
  if (first === undefined) return undefined;
  const profile = { ...(address.phone && { phone: `+${address.phone}` }), ...(name && { name }) };
  return { sender: { ids: [first, ...rest], profile }, conversation: "", address };
}

/** Takes a number as people write it. */
export function recipient(to: string): Origin<WhatsApp> | string {
  const phone = to.replace(/^\s*\+|[\s().-]/g, "");
  const origin = originOf(USER_ID.test(to) ? { userId: to } : PHONE.test(phone) ? { phone } : {});
  return origin ?? "must be a phone number with its country code, such as +5511987654321, or a business-scoped user id";
}
