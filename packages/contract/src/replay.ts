import { z } from "zod";
import { json, timestamp } from "./common.ts";
import { runFilter, VERDICTS } from "./traces.ts";

export const configChoice = z.union([z.int().positive(), z.record(z.string(), z.unknown())], {
  error: "must be the number of a version, or a config",
});

export const newReplay = z.strictObject({
  ...runFilter.shape,
  runId: z.uuid().describe("Only this run and its children.").optional(),
  config: configChoice.describe("The config to judge past calls by. It is not applied.").optional(),
  cursor: z.string().optional(),
});

const about = { runId: z.string(), sessionId: z.string(), at: timestamp };
const judgement = z.object({
  verdict: z.enum([...VERDICTS, "unknown"]).describe("unknown: it would need facts that were not read then."),
  rule: z.string(),
  by: z.array(z.string()).describe("Who could approve, besides admin.").optional(),
});

export const replay = z.object({
  sessions: z.int(),
  runs: z.int(),
  requests: z.int().describe("How many were rebuilt."),
  mismatches: z.array(z.object({ ...about, step: z.int(), problem: z.string() })),
  calls: z.int().describe("How many were judged again. None without a config."),
  changes: z.array(
    z.object({
      ...about,
      callId: z.string(),
      user: z.string(),
      agent: z.string(),
      tool: z.string(),
      input: json,
      before: judgement,
      after: judgement,
    }),
  ),
  sessionsLeft: z.int(),
  nextCursor: z.string().nullable(),
});

export type ConfigChoice = z.input<typeof configChoice>;
export type NewReplay = z.input<typeof newReplay>;
export type Judgement = z.infer<typeof judgement>;
export type Replay = z.infer<typeof replay>;
