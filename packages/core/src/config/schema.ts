import { z } from "zod";
import { EFFECTS } from "../words.ts";
import { agent, hint, tokensPerResult } from "./agent.ts";
import type { Step } from "./flow.ts";
import { settings } from "./settings.ts";
import { urlProblem } from "./url.ts";
import {
  CALL_SCOPE,
  duration,
  expression,
  jsonObject,
  name,
  relatedCall,
  secretValue,
  timezone,
  type Value,
  value,
} from "./values.ts";

const PROVIDER_TYPES = ["anthropic", "openai", "openai-compatible"] as const;

const text = z.union([z.string(), secretValue], { error: "must be a string or { secret, prefix? }" });
const perMillionTokens = z.number().nonnegative();
const grants = z.array(z.union([z.literal("*"), name])).default([]);

const NO_URL = "must be an http or https URL";
const plainUrl = z.url({ protocol: /^https?$/ });
const baseUrl = z
  .string({ error: NO_URL })
  .trim()
  .superRefine((url, context) => {
    const message = url.startsWith("{") ? urlProblem(url) : !plainUrl.safeParse(url).success && NO_URL;
    if (message) context.addIssue(message);
  });

const provider = z
  .strictObject({
    type: z.enum(PROVIDER_TYPES),
    baseUrl: baseUrl.describe("May start with {vars.NAME}, a variable of the tenant.").optional(),
    apiKey: text.optional(),
    headers: z.record(z.string(), text).optional(),
  })
  .refine(({ type, baseUrl }) => type !== "openai-compatible" || baseUrl, {
    path: ["baseUrl"],
    error: "is required for an openai-compatible provider",
  });

const model = z.strictObject({
  provider: name,
  name: z.string().min(1).max(200),
  fallback: name.describe("The model that takes over when this one fails.").optional(),
  idleTimeout: duration("1h").describe("How long the provider may stay silent. 2m if left out.").optional(),
  contextWindow: z.int().positive().optional(),
  maxOutputTokens: z.int().positive().optional(),
  effort: z.enum(["none", "low", "medium", "high", "max"]).optional(),
  price: z
    .strictObject({
      input: perMillionTokens,
      output: perMillionTokens,
      cacheRead: perMillionTokens.optional(),
      cacheWrite: perMillionTokens.optional(),
    })
    .describe("USD per million tokens. Well-known models are priced without it.")
    .optional(),
});

const MAX_SENTENCE_CHARS = 1_000;
const CONDITION_SCOPE = [...CALL_SCOPE, "lookup"];
const AFTERMATH_SCOPE = [...CALL_SCOPE, "call", "result"];

const MAX_SAVED_VARIABLES = 20;
const field = z.string().regex(/^[^.]+(\.[^.]+)*$/, "must be a field's name, or a path such as items.sku");

const deciders = z.strictObject({
  by: z.array(name).default([]).describe("Roles that may decide. admin always may; requester is the run's user."),
  timeout: duration("90d").prefault("72h"),
});
const waiver = z.strictObject({ waived: z.string().trim().min(1, "must give the reason") });

const whenUntrusted = z
  .union([deciders, waiver], { error: "must be { by, timeout? } or { waived: the reason }" })
  .describe("Who confirms an irreversible call that would be spared, once the session holds text from outside.")
  .optional();

const approval = z.union(
  [
    deciders.extend({
      unless: expression([...CONDITION_SCOPE, "now"]).optional(),
      summary: expression(CONDITION_SCOPE).optional(),
      whenUntrusted,
    }),
    waiver.extend({ whenUntrusted }),
  ],
  { error: "must be { by, timeout?, unless?, summary? } or { waived: the reason }" },
);

/** What the gate and the driver know of every tool. Each type of tool adds its own keys to these. */
export const toolBase = z.strictObject({
  type: z.string(),
  description: z.string().min(1),
  effect: z.enum(EFFECTS),
  costOfMistake: z
    .string()
    .trim()
    .min(1, "must say what a wrong call would cost")
    .max(MAX_SENTENCE_CHARS)
    .describe("What a wrong call would cost, in a sentence. It is for arreio map, and no model reads it.")
    .optional(),
  idempotent: z.boolean().default(false).describe("The target honours Idempotency-Key, so a call may be repeated."),
  input: jsonObject.default({ type: "object", properties: {} }).describe("A JSON Schema (2020-12) of type object."),
  bind: z.record(z.string(), value()).default({}).describe("Arguments set by the server and hidden from the model."),
  lookup: relatedCall(CALL_SCOPE).describe("A read whose result the conditions see as lookup.").optional(),
  allow: expression([...CONDITION_SCOPE, "now"]).optional(),
  approval: approval.optional(),
  once: expression(CONDITION_SCOPE).optional(),
  reconcile: relatedCall([...CALL_SCOPE, "call"])
    .extend({
      after: duration("30s").prefault("1s"),
      happened: expression(AFTERMATH_SCOPE),
      absent: expression(AFTERMATH_SCOPE).optional(),
    })
    .describe("A read that asks the target whether a lost call happened.")
    .optional(),
  undo: relatedCall(AFTERMATH_SCOPE).describe("The call that takes this one back.").optional(),
  callback: z
    .strictObject({ timeout: duration("90d").prefault("24h") })
    .describe("The target may answer 202, and post the result later to the URL in Arreio-Callback-Url.")
    .optional(),
  check: z
    .strictObject({ schema: jsonObject.optional(), condition: expression([...CALL_SCOPE, "result"]).optional(), hint })
    .refine(({ schema, condition }) => schema || condition !== undefined, "must have a schema or a condition")
    .describe("What a result must meet for the model to read it.")
    .optional(),
  select: z.array(field).describe("The only fields of a result that the model may see.").optional(),
  save: z
    .record(name, expression([...CALL_SCOPE, "result"]))
    .refine(
      (saved) => Object.keys(saved).length <= MAX_SAVED_VARIABLES,
      `can have at most ${MAX_SAVED_VARIABLES} entries`,
    )
    .describe("Parts of a result to keep, which later expressions read as session.vars.")
    .optional(),
  resultTokens: tokensPerResult.describe("Replaces the agent's context.resultTokens.").optional(),
  attempts: z.int().min(1).max(20).default(3).describe("Times that a call is tried, where repeating is safe."),
  critical: z.boolean().default(false).describe("If a call fails, so does the run."),
  untrusted: z.boolean().default(false).describe("Its results hold text from outside, which tightens the gate."),
  flag: name.optional(),
  show: z.boolean().default(false).describe("Lets users see this tool's input and result."),
  timeout: duration("1h").prefault("30s"),
});

const usd = z.number().nonnegative().optional();
const budget = z.strictObject({ dailyUsd: usd, monthlyUsd: usd });
const budgets = z.strictObject({
  timezone: timezone.describe("Where days and months begin. UTC if left out.").optional(),
  tenant: budget.optional(),
  user: budget
    .extend({ byRole: z.record(name, budget).default({}) })
    .describe("For each user.")
    .optional(),
});

const origin = z.string().refine((candidate) => URL.canParse(candidate) && new URL(candidate).origin === candidate, {
  error: "must be an origin with no path, such as https://app.example.com",
});

type ToolKeys = z.infer<typeof toolBase>;
export type ToolSpec = ToolKeys & {
  /** With these it is a group: they are what the config says of single ones, by their names at their server. */
  members?: Record<string, Partial<ToolKeys>>;
  /** Its `input` was written by its target, which checks the arguments again. */
  foreign?: boolean;
  /** The specialist that it hands off or delegates to. */
  agent?: string;
  /** A flow's. */
  steps?: Step[];
  /** Besides `bind`, the keys in which a type may have a credential. */
  headers?: Record<string, Value>;
  connection?: Value;
};
/** `toolBase`, extended with a literal `type` and that type's keys. */
export type ToolSpecSchema = z.ZodType<ToolSpec> & z.core.$ZodTypeDiscriminable;

const TOOL_DEFAULTS = toolBase.omit({ type: true, description: true, effect: true }).parse({});

/** Completes the spec of a type that has only some of `toolBase`'s keys. */
export function withToolDefaults<Keys extends Pick<ToolSpec, "type" | "description" | "effect">>(keys: Keys) {
  return { ...TOOL_DEFAULTS, ...keys };
}

export function namedEntries<Entry>(entry: z.ZodType<Entry>, max: number): z.ZodType<Record<string, Entry>> {
  return z
    .record(name, entry)
    .refine((entries) => Object.keys(entries).length <= max, `can have at most ${max} entries`)
    .default({});
}

/** The tenant's config document, for a server that has these types of tool, and these keys at the top and in agents. */
export function configSchema(toolTypes: readonly ToolSpecSchema[], topKeys: object = {}, agentKeys: object = {}) {
  const tool = z.discriminatedUnion("type", toolTypes as [ToolSpecSchema]);
  return z.strictObject({
    $schema: z.string().optional(),
    extends: name.describe("The operator's base, which the rest of this document then overrides.").optional(),
    locked: z.array(field).describe("In a base: keys that no tenant may override. * stands for any name.").optional(),
    vars: jsonObject.describe("Variables. Those that the operator has set on the tenant come first.").optional(),
    providers: z.record(name, provider).default({}),
    models: z.record(name, model).default({}),
    tools: z.record(name, tool).default({}),
    agents: z.record(name, agent.extend(agentKeys as Record<never, never>)).default({}),
    roles: z.record(name, z.strictObject({ agents: grants, tools: grants })).default({}),
    defaultRoles: z.array(name).default([]).describe("The roles of a user who was given none."),
    flags: z.record(name, z.boolean()).default({}),
    budgets: budgets.optional(),
    settings: settings.optional(),
    cors: z.strictObject({ origins: z.array(origin) }).default({ origins: [] }),
    ...topKeys,
  });
}

export type ConfigDocument = z.infer<ReturnType<typeof configSchema>>;
