import { z } from "zod";
import { DAYS_KEY, type Hours, minutesOf, RANGE } from "../hours.ts";
import type { JsonObject } from "../json.ts";
import { name, timezone } from "./values.ts";

const MAX_SETTINGS_CHARS = 32_000;

const range = z
  .string()
  .regex(RANGE, { error: "must read like 09:00-18:00", abort: true })
  .refine((text) => minutesOf(text)[0] < minutesOf(text)[1], "must end after it starts; split a night at 24:00");

const hours = z
  .object({ closed: z.array(z.iso.date()).default([]).describe("Dates on which it is closed all day.") })
  .catchall(z.union([range, z.array(range)], { error: "must be a range such as 09:00-18:00, or a list of them" }))
  .superRefine(({ closed: _, ...days }, context) => {
    for (const key of Object.keys(days).filter((key) => !DAYS_KEY.test(key)))
      context.addIssue({
        code: "custom",
        path: [key],
        message: "must be a day or a span of days, as in sat or mon-fri",
      });
  });

/** A tenant's own facts, for conditions and for the model. Besides these keys it may have any. */
export const settings = z
  .looseObject({ timezone: timezone.optional(), hours: z.record(name, hours).optional() })
  .refine((given) => given.timezone || !given.hours, { path: ["timezone"], error: "is required beside hours" })
  .refine(
    (given) => JSON.stringify(given).length <= MAX_SETTINGS_CHARS,
    `can be at most ${MAX_SETTINGS_CHARS} characters of JSON`,
  )
  .describe("Facts that conditions read as settings, and that agents can be told.");

export type Settings = JsonObject & { timezone?: string; hours?: Record<string, Hours> };

/** Each of the hours takes the time zone along, so that an expression can pass it on whole. */
export function compileSettings(given: z.infer<typeof settings> = {}): Settings {
  const { timezone = "UTC", hours } = given;
  if (!hours) return given as Settings;
  const compiled = Object.entries(hours).map(([name, { closed, ...written }]) => {
    const days = Object.fromEntries(Object.entries(written).map(([span, ranges]) => [span, [ranges].flat()]));
    return [name, { timezone, closed, days }];
  });
  return { ...given, hours: Object.fromEntries(compiled) } as Settings;
}
