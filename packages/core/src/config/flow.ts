import { z } from "zod";
import { type Wording, wording } from "./policy.ts";
import { CALL_SCOPE, callArguments, duration, expression, name, type Value } from "./values.ts";

const SCOPE = [...CALL_SCOPE, "clientContext", "steps", "now"];
export const LONGEST_FLOW_WAIT = "90d";

export type Wait = { for: number } | { until: Wording } | { signal: string; key: Wording; timeout: number };

/** `rejected` and `expired` take the place of the rest of the flow. `do` and `else` rejoin it. */
export interface Step {
  call?: string;
  input?: Record<string, Value>;
  wait?: Wait;
  as?: string;
  rejected?: Step[];
  expired?: Step[];
  if?: string;
  do?: Step[];
  else?: Step[];
  reply?: Wording;
  handoff?: string;
  escalate?: Wording;
  close?: string;
  fail?: Wording;
}

export const BRANCHES = ["do", "else", "rejected", "expired"] as const;

/** Each kind of step, with the other keys that it may have. */
const KINDS = {
  call: ["input", "as", "rejected", "expired"],
  wait: ["as", "expired"],
  if: ["do", "else"],
  reply: [],
  handoff: [],
  escalate: [],
  close: [],
  fail: [],
} satisfies Partial<Record<keyof Step, (keyof Step)[]>>;

const text = wording(SCOPE);
const wait = z.union(
  [
    z.strictObject({ for: duration(LONGEST_FLOW_WAIT) }),
    z.strictObject({ until: text.describe("A time in ISO 8601, with its offset.") }),
    z.strictObject({ signal: z.string().min(1), key: text, timeout: duration(LONGEST_FLOW_WAIT).prefault("72h") }),
  ],
  { error: "must be { for }, { until } or { signal, key, timeout? }" },
);
const branch = z.lazy(() => z.array(step));

const step: z.ZodType<Step> = z
  .strictObject({
    call: z.string().describe("A tool's name."),
    input: callArguments(SCOPE),
    wait,
    as: z.string().regex(/^[a-zA-Z]\w{0,63}$/, "must be letters, digits or _, starting with a letter"),
    rejected: branch,
    expired: branch,
    if: expression(SCOPE),
    do: branch,
    else: branch,
    reply: text,
    handoff: name.describe("The agent that takes the session."),
    escalate: text.describe("What the person who takes over needs to know."),
    close: name.describe("The reason to record."),
    fail: text.describe("Why the flow fails, and so is undone."),
  })
  .partial()
  .superRefine((given, context) => {
    const keys = Object.keys(given);
    const [kind, ...others] = keys.filter((key) => key in KINDS) as (keyof typeof KINDS)[];
    if (!kind || others.length > 0)
      return context.addIssue(`must have exactly one of ${Object.keys(KINDS).join(", ")}`);
    for (const key of keys.filter((key) => key !== kind && !(KINDS[kind] as string[]).includes(key)))
      context.addIssue({ code: "custom", path: [key], message: `does not go with ${kind}` });
    if (kind === "if" && !given.do)
      context.addIssue({ code: "custom", path: ["do"], message: "is required beside if" });
  })
  .meta({ id: "FlowStep" });

export const steps = z.array(step).min(1);

/** Every step, at any depth, with its path. */
export function* everyStep(list: Step[], path: (string | number)[] = []): Generator<[Step, (string | number)[]]> {
  for (const [index, step] of list.entries()) {
    yield [step, [...path, index]];
    for (const key of BRANCHES) yield* everyStep(step[key] ?? [], [...path, index, key]);
  }
}
