import { z } from "zod";
import { guardRules } from "../guardrails/schema.ts";
import { STOP_REASONS, TIERS } from "../words.ts";
import { policy } from "./policy.ts";
import { duration, expression, jsonObject, name, RUN_SCOPE, relatedCall } from "./values.ts";

export const DEFAULT_RESULT_TOKENS = 2_000;
export const MIN_RESULT_TOKENS = 100;
const MAX_ON_START = 10;

export const tokensPerResult = z.int().min(MIN_RESULT_TOKENS).max(1_000_000);
export const hint = z.string().min(1).max(2_000).describe("What the model is told when the check fails.").optional();

const steps = z.int().min(1).max(1_000);
const time = duration("24h");
const costUsd = z.number().positive().optional();
const share = z.number().min(0.1).max(1);

const limits = z.strictObject({
  steps: steps.default(10),
  time: time.prefault("10m"),
  costUsd,
  byRole: z
    .record(name, z.strictObject({ steps: steps.optional(), time: time.optional(), costUsd }))
    .default({})
    .describe("Replaces the limits for users with these roles. Of several, the most generous holds."),
});

const context = z
  .strictObject({
    schema: jsonObject.describe("A JSON Schema (2020-12) for the context that sessions and runs are sent.").optional(),
    resultTokens: tokensPerResult.default(DEFAULT_RESULT_TOKENS).describe("How much of one result the model reads."),
    attachmentTokens: tokensPerResult.default(8_000).describe("How much of one attached file the model reads."),
    recallTokens: z
      .int()
      .min(0)
      .max(20_000)
      .default(500)
      .describe("How much memory enters a turn unasked, for an agent with recall."),
    maxTokens: z.int().min(1_000).describe("Works as if the model's window were no larger than this.").optional(),
    trimAt: share.default(0.8).describe("The share of the window past which old results and turns leave it."),
    summarizeAt: share.default(0.95).describe("The share of the window past which the conversation is summarized."),
    keepTurns: z.int().min(1).max(100).default(3).describe("Turns that a trim keeps, the present one included."),
    summaryModel: name.default("light"),
    maxTools: z.int().min(1).default(20).describe("Past this many, an agent with search_tools loads tools on demand."),
    keepTools: z.array(name).default([]).describe("Tools that are loaded from the start."),
  })
  .refine(({ trimAt, summarizeAt }) => trimAt <= summarizeAt, {
    path: ["trimAt"],
    error: "is 0.8 unless it is set, and must not be above summarizeAt",
  });

const answer = z
  .strictObject({
    schema: jsonObject.describe("A JSON Schema (2020-12). The answer is then also the run's data.").optional(),
    success: expression(["output", "data", "calls", ...RUN_SCOPE, "clientContext"]).optional(),
    hint,
    retries: z.int().min(0).max(5).default(2),
  })
  .refine(({ schema, success }) => schema || success !== undefined, "must have a schema or a success condition");

export const agent = z.strictObject({
  description: z.string().optional(),
  instructions: z.string(),
  model: name.default("medium"),
  tools: z.array(name).default([]),
  intents: z
    .array(name)
    .min(1)
    .describe("In place of tools: the model picks one of these for each message, and then only words the reply.")
    .optional(),
  settings: z.array(z.string()).default([]).describe("The keys of the tenant's settings that it is told."),
  onStart: z
    .array(relatedCall(RUN_SCOPE))
    .max(MAX_ON_START)
    .describe("Reads that are made by code, before the agent's first step in a session.")
    .optional(),
  policy: policy.describe("Follow-ups, closing and take-overs.").optional(),
  limits: limits.prefault({}),
  context: context.prefault({}),
  reads: z
    .strictObject({
      early: z.boolean().default(true).describe("Reads start while the model is still writing."),
      parallel: z.int().min(1).max(32).default(8),
    })
    .prefault({}),
  recovery: z
    .strictObject({
      retries: z.int().min(0).max(10).default(2).describe("Of a model call, before the next rung."),
      lastResort: z.enum(["fail", "escalate"]).default("fail"),
    })
    .prefault({}),
  whenSlow: z
    .strictObject({ p95: duration("1h") })
    .describe("While recent runs are slower than this, work with half the window and half the result budgets.")
    .optional(),
  routing: z
    .strictObject({ flag: name, classifier: z.boolean().default(true).describe("Ask the light model when unsure.") })
    .optional(),
  tiers: z
    .array(z.enum(TIERS))
    .default([...TIERS])
    .describe("The tiers that a user may ask for."),
  guardrails: z
    .strictObject({
      input: guardRules,
      output: guardRules,
      forbiddenCalls: z
        .enum(["deny", "stop"])
        .default("deny")
        .describe("Whether a call that raises an alert ends the run."),
    })
    .prefault({}),
  answer: answer.optional(),
  onFailure: z.literal("undo").describe("Undo what a run did, if it fails.").optional(),
  notices: z
    .partialRecord(z.enum(STOP_REASONS).exclude(["completed"]), z.string().min(1))
    .describe("What the user reads when a run stops for this reason with no answer.")
    .optional(),
});
