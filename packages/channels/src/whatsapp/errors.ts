import { z } from "zod";
import type { Failure } from "../vendor.ts";

/** As an answer has it, and as a `failed` status does. */
export const graphError = z.object({
  code: z.number(),
  title: z.string().optional(),
  message: z.string().optional(),
  error_data: z.object({ details: z.string().optional() }).optional().catch(undefined),
});

export const WINDOW_CLOSED: Failure = {
  code: "window_closed",
  reason: "The recipient has not written in the last 24 hours, and there is no template to send.",
};

const PAIR_RATE_MS = 6_000;

/** Meta's codes that call for more than giving up. */
const HANDLING: Record<number, Pick<Failure, "kind" | "afterMs">> = {
  // Down or overloaded.
  1: { kind: "passing" },
  2: { kind: "passing" },
  131000: { kind: "passing" },
  131016: { kind: "passing" },
  131057: { kind: "passing" },
  133004: { kind: "passing" },
  // The rates of the app, the account, the number and the recipient.
  4: { kind: "passing" },
  80007: { kind: "passing" },
  130429: { kind: "passing" },
  131056: { kind: "passing", afterMs: PAIR_RATE_MS },
  131047: { kind: "closed" },
  131050: { kind: "refused" },
};

export function failureOf({ code, title, message, error_data }: z.infer<typeof graphError>): Failure {
  const reason = [...new Set([message ?? title, error_data?.details])].filter(Boolean).join(": ");
  return { code: `${code}`, reason: reason || "Meta gave no reason.", ...HANDLING[code] };
}
