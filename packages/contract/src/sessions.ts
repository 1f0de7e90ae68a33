import {
  AUTHORS,
  MAX_TEMPLATE_PARAMS,
  name,
  PROBLEM_CODES,
  RUN_KINDS,
  RUN_STATUSES,
  SESSION_STATUSES,
  STOP_REASONS,
  TIERS,
  templateLanguage,
  templateName,
  WAIT_KINDS,
} from "@arreio/core";
import { z } from "zod";
import { json, MAX_ATTACHMENTS, MAX_MESSAGE_CHARS, metadata, timestamp } from "./common.ts";
import { credentials } from "./credentials.ts";

export const externalId = z.string().min(1).max(256);

const context = metadata.describe("Where the user is. The model sees it. The gate reads it only if a key sent it.");

export const newSession = z.strictObject({
  agent: name,
  externalId: externalId.describe("Your own id for it, unique for each user.").optional(),
  metadata: metadata.optional(),
  context: context.optional(),
  channel: name
    .describe("Opens it on this channel, for the business to write first. Needs a key, or an admin.")
    .optional(),
  to: z
    .string()
    .max(200)
    .describe("Such as a phone number. The user's identity on the channel, if left out.")
    .optional(),
});

export const closer = z.enum([...AUTHORS, "user"]);
export const template = z.object({ name: z.string(), language: z.string().optional(), params: z.array(z.string()) });

export const session = z
  .object({
    id: z.string(),
    agent: z.string(),
    user: z.string(),
    status: z.enum(SESSION_STATUSES),
    activeAgent: z.string().describe("The agent that answers: the first, or the one that it was handed to."),
    channel: z.string().nullable(),
    closed: z.object({ reason: z.string(), from: closer, at: timestamp }).nullable(),
    externalId: z.string().nullable(),
    metadata: z.record(z.string(), z.unknown()),
    createdAt: timestamp,
  })
  .meta({ id: "Session" });

export const message = z
  .object({
    role: z.enum(["user", "assistant"]),
    text: z.string(),
    attachments: z.array(z.object({ id: z.string(), name: z.string() })).optional(),
    template: template.optional(),
    from: z.enum(AUTHORS).describe("Who said it, if no model did.").optional(),
    runId: z.string().describe("For a message that was said outside any run, its own id."),
    at: timestamp,
  })
  .meta({ id: "Message" });

export const MAX_NOTE_CHARS = 4_000;
const nonBlank = (max: number) => z.string().max(max).regex(/\S/, "must not be blank");

export const newMessage = z
  .strictObject({
    text: nonBlank(MAX_MESSAGE_CHARS).describe("Beside a template: what that says, for the agent to know.").optional(),
    template: templateName.describe("One that the session's channel has approved.").optional(),
    language: templateLanguage.optional(),
    params: z.array(z.string().max(1_024)).max(MAX_TEMPLATE_PARAMS).optional(),
  })
  .refine(({ text, template }) => text || template, {
    path: ["text"],
    error: "is required, unless there is a template",
  })
  .refine(({ template, params, language }) => template || !(params || language), {
    path: ["template"],
    error: "is required beside params or language",
  });

export const handback = z.strictObject({ note: nonBlank(MAX_NOTE_CHARS).describe("For the agent.").optional() });
export const closing = z.strictObject({ reason: nonBlank(200).default("closed") });

export const sessionTools = z.object({
  data: z.array(z.object({ name: z.string(), description: z.string(), effect: z.string() })),
  nextCursor: z.null(),
  withheld: z
    .array(z.object({ name: z.string(), reason: z.enum(["agent", "role", "flag"]) }))
    .describe("For admins: why each other tool is out.")
    .optional(),
  unavailable: z
    .record(z.string(), z.string())
    .describe("For admins: why an MCP server, or one of its tools, is out.")
    .optional(),
});

const background = z.boolean().default(false).describe("Answer 202 at once, and leave the run to a worker.");

export const agent = z.object({ name: z.string(), description: z.string().optional() }).meta({ id: "Agent" });

export const newRun = z
  .strictObject({
    input: z.string().max(MAX_MESSAGE_CHARS).describe("May be blank only beside attachments."),
    attachments: z.array(z.string().max(100)).max(MAX_ATTACHMENTS).describe("The ids of this user's files.").optional(),
    context: context.optional(),
    credentials: credentials.optional(),
    background,
    whenBusy: z.enum(["queue", "steer", "interrupt", "reject"]).default("queue"),
    tier: z.enum(TIERS).describe("The model for this run. Only this gives the reasoning tier.").optional(),
  })
  .refine(({ input, attachments }) => /\S/.test(input) || attachments?.length, {
    path: ["input"],
    error: "must not be blank",
  });

export const newUndo = z.strictObject({ background });

export const callClaim = z.strictObject({ callId: z.string().max(100) });

export const callResult = callClaim
  .extend({
    result: json.describe("What the tool gave. Null if left out.").optional(),
    error: nonBlank(MAX_NOTE_CHARS).describe("In place of a result: the call did not happen, and why.").optional(),
  })
  .refine(({ result, error }) => result === undefined || error === undefined, {
    path: ["error"],
    error: "cannot stand beside a result",
  });

export const newFork = newSession
  .omit({ agent: true })
  .extend({ afterRun: z.uuid().describe("An ended run of this session.") });

export const waitingFor = z.array(
  z.object({
    kind: z.enum(WAIT_KINDS),
    id: z.string(),
    question: z.string().describe("For the kind user.").optional(),
    url: z.string().describe("For the kind consent: the link for the run's user to open.").optional(),
    name: z.string().describe("For the kind credential: the one to give the run, or its user.").optional(),
    tool: z.string().describe("For the kind client: the tool to run. The wait's id is the call's.").optional(),
    input: z.record(z.string(), z.unknown()).describe("For the kind client.").optional(),
  }),
);

export const usage = z
  .object({ inputTokens: z.int(), outputTokens: z.int(), cacheReadTokens: z.int(), cacheWriteTokens: z.int() })
  .meta({ id: "Usage", description: "inputTokens includes cached tokens, and outputTokens includes reasoning." });

export const runProblem = z
  .object({ code: z.enum(PROBLEM_CODES), suggestion: z.string() })
  .meta({ id: "RunProblem", description: "Why a run gave no whole answer, and what can be done about it." });

export const run = z
  .object({
    id: z.string(),
    sessionId: z.string(),
    agent: z.string().describe("The one that its session was opened with."),
    user: z.string(),
    kind: z.enum(RUN_KINDS),
    parentId: z
      .string()
      .nullable()
      .describe("For an undo, the run that it undoes; for a flow or a sub-agent, the run that called it."),
    status: z.enum(RUN_STATUSES),
    stopReason: z.enum(STOP_REASONS).nullable(),
    output: z.string().nullable().describe("The answer; or while the run waits for its user, the question."),
    data: z.unknown().describe("The answer as JSON, if the agent has a schema for it.").optional(),
    waitingFor: waitingFor.optional(),
    problem: runProblem.optional(),
    error: z.string().describe("For admins: what made the run fail.").optional(),
    usage,
    costUsd: z.number().nullable().describe("Null for a model with no known price."),
    createdAt: timestamp,
    endedAt: timestamp.nullable(),
  })
  .meta({ id: "Run" });

export type NewSession = z.input<typeof newSession>;
export type Agent = z.infer<typeof agent>;
export type Session = z.infer<typeof session>;
export type Message = z.infer<typeof message>;
export type SessionTools = z.infer<typeof sessionTools>;
export type NewMessage = z.input<typeof newMessage>;
export type Handback = z.input<typeof handback>;
export type Closing = z.input<typeof closing>;
export type NewRun = z.input<typeof newRun>;
export type NewUndo = z.input<typeof newUndo>;
export type CallClaim = z.input<typeof callClaim>;
export type CallResult = z.input<typeof callResult>;
export type NewFork = z.input<typeof newFork>;
export type Run = z.infer<typeof run>;
