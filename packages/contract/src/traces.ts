import {
  APPROVAL_STATUSES,
  CALL_STATUSES,
  EFFECTS,
  name,
  ROUTERS,
  RUN_KINDS,
  RUN_STATUSES,
  STOP_REASONS,
  TIERS,
} from "@arreio/core";
import { z } from "zod";
import { json, metadataFilter, textFilter, timestamp, userId } from "./common.ts";
import { runProblem, usage, waitingFor } from "./sessions.ts";

export const VERDICTS = ["allowed", "approval", "denied"] as const;

/** A time, or a day, which begins at midnight in UTC. */
export const moment = z
  .union([z.iso.datetime({ offset: true }), z.iso.date()], {
    error: "must be a date or a time, such as 2026-03-01 or 2026-03-01T09:00:00Z",
  })
  .refine((text) => !/^(0000|[+-])/.test(new Date(text).toJSON() ?? ""), "must be within the years 1 to 9999");
const usd = z.coerce.number().nonnegative();

export const runFilter = z.object({
  agent: name.describe("The one that its session was opened with.").optional(),
  user: userId.optional(),
  metadata: metadataFilter.optional(),
  text: textFilter.optional(),
  tool: name.describe("Runs that asked for it, whatever the gate said.").optional(),
  status: z.enum(RUN_STATUSES).optional(),
  stopReason: z.enum(STOP_REASONS).optional(),
  minCostUsd: usd.optional(),
  maxCostUsd: usd.optional(),
  since: moment.describe("Runs that arrived at this time or after.").optional(),
  until: moment.describe("Runs that arrived before this time.").optional(),
});

const costUsd = z.number().nullable();
const timed = { at: timestamp, ms: z.number().nullable().describe("Null until it has ended.") };
const object = z.record(z.string(), z.unknown());

const step = z.object({
  type: z.literal("step"),
  ...timed,
  step: z.int(),
  attempt: z.int(),
  provider: z.string(),
  model: z.string(),
  why: z.string().describe("Why it was this model."),
  hash: z.string().describe("Of its request."),
  usage: usage.optional(),
  costUsd: costUsd.optional(),
  text: z.string().optional(),
  reasoning: z.string().optional(),
  failure: z.string().optional(),
});

const asked = z.object({
  id: z.string(),
  kind: z.enum(["tool", "outcome"]),
  ...timed,
  summary: z.string(),
  by: z.array(z.string()).describe("The roles that may decide, besides admin."),
  status: z.enum(APPROVAL_STATUSES),
  decidedBy: z.string().optional(),
  as: z.array(z.string()).describe("The roles that gave the decider the right.").optional(),
  reason: z.string().optional(),
});

export const traceCall = z.object({
  type: z.literal("call"),
  ...timed,
  callId: z.string(),
  tool: z.string(),
  effect: z.enum(EFFECTS).optional(),
  input: json.describe("With the arguments that the server bound, less any secrets."),
  lookup: json.optional(),
  verdict: z.enum(VERDICTS).nullable().describe("Null if the gate never came to it."),
  rule: z.string(),
  why: z.string().describe("The rule, in words."),
  approvals: z.array(asked),
  attempts: z.int(),
  failures: z.array(json).describe("What came of each attempt that failed."),
  status: z.enum(CALL_STATUSES).nullable(),
  result: json.optional(),
  whole: json.describe("The result before its tool's select.").optional(),
  saved: object.describe("The session's variables that it set, or with null unset.").optional(),
  failedCheck: z.string().optional(),
  reconciled: z.boolean().optional(),
  retrieved: z.array(z.object({ document: z.string(), score: z.number() })).optional(),
  costUsd: z.number().optional(),
  parentCallId: z.string().describe("For a read that code made.").optional(),
});

const wait = z.object({ type: z.literal("wait"), ...timed, for: waitingFor });

const note = z.object({
  type: z.enum(["recovery", "note"]),
  at: timestamp,
  event: z.string().describe("The type of its event in the journal."),
  text: z.string(),
  usage: usage.optional(),
  costUsd: costUsd.optional(),
});

const traceEntry = z.discriminatedUnion("type", [step, traceCall, wait, note]);

const runTrace = z.object({
  runId: z.string(),
  sessionId: z.string(),
  traceId: z.string().describe("As its spans and log lines have it."),
  kind: z.enum(RUN_KINDS),
  agent: z.string(),
  user: z.string(),
  parent: z.object({ runId: z.string(), callId: z.string() }).optional(),
  undoes: z.string().describe("For an undo, the run that it undoes.").optional(),
  input: z.string(),
  context: object.describe("What a back end set.").optional(),
  clientContext: object.describe("What the user's client sent, which the gate does not read.").optional(),
  configVersion: z.int().nullable().describe("Null if it never started."),
  roles: z.array(z.string()),
  tools: z.object({
    offered: z.array(z.string()),
    withheld: z.record(z.string(), z.string()).describe("Why each was out: agent, role, flag, or its server's fault."),
  }),
  routing: z.object({ tier: z.enum(TIERS), by: z.enum(ROUTERS), why: z.string() }).optional(),
  entries: z.array(traceEntry),
  status: z.enum(RUN_STATUSES),
  stopReason: z.enum(STOP_REASONS).nullable(),
  output: z.string().nullable(),
  problem: runProblem.optional(),
  error: z.string().optional(),
  usage,
  costUsd: costUsd.describe("With that of its children."),
  ...timed,
  waitedMs: z.number().describe("The part of ms in which it waited for a person, a time or another system."),
});

export const trace = runTrace
  .extend({
    externalId: z.string().nullable().describe("Its session's."),
    metadata: object.describe("Its session's."),
    children: z.array(runTrace).describe("Its flows and sub-agents, at any depth, in order."),
  })
  .meta({ id: "Trace" });

export const stepRequest = z.object({
  step: z.int(),
  attempt: z.int(),
  hash: z.string(),
  exact: z.boolean().describe("Whether the rebuilt request has the hash that was recorded when it was sent."),
  problem: z.string().optional(),
  request: object.nullable().describe("In no provider's dialect."),
});

export type RunFilter = z.infer<typeof runFilter>;
export type GateVerdict = (typeof VERDICTS)[number];
export type TraceStep = z.infer<typeof step>;
export type TraceCall = z.infer<typeof traceCall>;
export type TraceEntry = z.infer<typeof traceEntry>;
export type RunTrace = z.infer<typeof runTrace>;
export type Trace = z.infer<typeof trace>;
export type StepRequest = z.infer<typeof stepRequest>;
