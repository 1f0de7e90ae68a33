import { name } from "@arreio/core";
import { z } from "zod";
import { evalCases, expectations } from "./cases.ts";
import { timestamp } from "./common.ts";
import { RATINGS } from "./memory.ts";
import { configChoice } from "./replay.ts";
import { runFilter, traceCall } from "./traces.ts";

export const MAX_SAMPLE = 1_000;
export const METRICS = ["passRate", "precision", "retrievalScore", "costUsd", "tokens", "latencyMs"] as const;

const label = z.string().min(1).max(200);
const oneOrTwo = <Side extends z.ZodType>(side: Side) => z.array(side).min(1).max(2);

const traffic = z.strictObject({
  windows: oneOrTwo(z.strictObject({ label: label.optional(), ...runFilter.omit({ status: true }).shape })),
  sample: z.int().min(1).max(MAX_SAMPLE).default(200).describe("The most runs of each window."),
  expect: expectations.default({ stopReason: "completed" }),
  judge: z
    .strictObject({ model: name, criteria: z.string().min(1).max(10_000).optional() })
    .describe("A model of the present config, which must pass a run too.")
    .optional(),
});

export const newEval = z
  .strictObject({
    name: label.default("eval"),
    cases: evalCases.optional(),
    configs: oneOrTwo(z.strictObject({ label: label.optional(), config: configChoice }))
      .describe("For cases. The present one if left out; of two, the first is the baseline.")
      .optional(),
    traffic: traffic.describe("In place of cases: recorded runs.").optional(),
  })
  .refine(({ cases, traffic }) => !cases !== !traffic, {
    path: ["cases"],
    error: "or traffic is required, and not both",
  })
  .refine(({ configs, traffic }) => !(configs && traffic), { path: ["configs"], error: "are only for cases" });

const measured = z.number().nullable();
const interval = z.object({ low: z.number(), high: z.number() }).describe("At 95%.");

const score = z.object({
  precision: measured.describe("Of the documents that searches found, the share that the case lists."),
  retrievalScore: measured.describe("The mean of its searches' best scores."),
  costUsd: measured,
  tokens: z.number(),
  latencyMs: z.number().describe("Without waits."),
  scripted: z.boolean().describe("A scripted stand-in took the place of a model."),
  judged: z.boolean().describe("Whether the judge passed it.").optional(),
  judgeCostUsd: measured.optional(),
  rating: z.enum(RATINGS).describe("What people thought of it.").optional(),
});

export const trial = z
  .object({
    number: z.int(),
    side: z.int(),
    name: z.string().describe("Its case's, or its run's id."),
    runId: z.string().nullable(),
    passed: z.boolean().nullable().describe("Null if it could not be scored."),
    failures: z.array(z.string()),
    notes: z.array(z.string()),
    score,
    turns: z.array(
      z.object({
        say: z.string(),
        text: z.string(),
        stopReason: z.string(),
        calls: z.array(traceCall.pick({ tool: true, input: true, verdict: true, rule: true, status: true })),
      }),
    ),
  })
  .meta({ id: "Trial" });

const side = z.object({
  label: z.string(),
  n: z.int().describe("How many trials have a verdict."),
  passed: z.int(),
  passInterval: interval.nullable(),
  means: z.record(z.enum(METRICS), measured),
  judge: z
    .object({
      n: z.int(),
      passed: z.int(),
      costUsd: measured,
      rated: z.int().describe("How many of those people had rated."),
      agreed: z.int(),
      agreementInterval: interval.nullable(),
      kappa: measured.describe("Cohen's: agreement beyond chance."),
    })
    .optional(),
});

const better = z.int().nullable().describe("The side that is better, if the sample shows one.");
const delta = z.object({
  metric: z.enum(METRICS),
  n: z.array(z.int()).describe("For each side."),
  means: z.array(z.number()),
  delta: z.number().describe("The second side less the first."),
  interval: interval.nullable(),
  better,
});

export const evalHead = z.object({
  id: z.string(),
  name: z.string(),
  kind: z.enum(["cases", "traffic"]),
  total: z.int().describe("Its trials: each case on each side, or each run."),
  done: z.int(),
  passed: z.int(),
  scripted: z.boolean().describe("If so, its results say nothing of quality."),
  createdAt: timestamp,
});

export const evalReport = evalHead
  .extend({
    sides: z.array(side),
    comparison: z.object({ paired: z.boolean(), deltas: z.array(delta), winner: better }).optional(),
  })
  .meta({ id: "Eval" });

export const advanced = z.object({
  trial: trial.nullable().describe("Null if none was left to begin."),
  done: z.int(),
  total: z.int(),
});

export type Metric = (typeof METRICS)[number];
export type Traffic = z.infer<typeof traffic>;
export type NewEval = z.input<typeof newEval>;
export type Score = z.infer<typeof score>;
export type Trial = z.infer<typeof trial>;
export type Interval = z.infer<typeof interval>;
export type EvalSide = z.infer<typeof side>;
export type Delta = z.infer<typeof delta>;
export type EvalHead = z.infer<typeof evalHead>;
export type Eval = z.infer<typeof evalReport>;
export type Advanced = z.infer<typeof advanced>;
