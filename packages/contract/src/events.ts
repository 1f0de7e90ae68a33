import {
  ALERT_KINDS,
  APPROVAL_KINDS,
  APPROVAL_STATUSES,
  AUTHORS,
  CALL_STATUSES,
  CUT_REASONS,
  ROUTERS,
  RUNGS,
  STOP_REASONS,
  TIERS,
} from "@arreio/core";
import { z } from "zod";
import { timestamp } from "./common.ts";
import { closer, runProblem, template, usage, waitingFor } from "./sessions.ts";

function event<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.object({ type: z.literal(type), runId: z.string(), ...shape });
}

const aboutCall = { callId: z.string(), tool: z.string() };
const parentCallId = z.string().describe("The call that made this read by itself, as code does.").optional();
const shown = z.unknown().describe("For admins, and for users if the tool has show: true.").optional();

export const publicEvent = z
  .discriminatedUnion("type", [
    event("run.started", {
      parentId: z.string().describe("The run that this one works for. Its text is not meant for the user.").optional(),
      slow: z.boolean().describe("The agent is slow, and the run works with less context.").optional(),
    }),
    event("run.routed", { tier: z.enum(TIERS), by: z.enum(ROUTERS), why: z.string() }),
    event("tools.discovered", {
      tools: z.array(z.string()),
      unavailable: z.record(z.string(), z.string()).describe("For admins: why a server or a tool is out.").optional(),
    }).describe("The tools of MCP servers that the run now has."),
    event("attachment.read", {
      fileId: z.string(),
      name: z.string(),
      status: z.enum(["ok", "error"]),
      error: z.string().describe("Why the file could not be read.").optional(),
      cause: z.string().describe("For admins: what failed behind an error, or why a model was not used.").optional(),
    }),
    event("context.recalled", { count: z.int(), text: z.string().describe("For admins.").optional() }).describe(
      "Memory entered the turn.",
    ),
    event("step.started", { step: z.int() }),
    event("text.delta", { text: z.string() }),
    event("reasoning.delta", { text: z.string() }),
    event("text.reset", {}).describe("Drop this step's text and reasoning: they start again."),
    event("step.finished", {
      text: z.string(),
      usage,
      truncated: z.boolean().describe("The model ran out of output tokens.").optional(),
    }),
    event("tool.started", { ...aboutCall, parentCallId, input: shown }),
    event("tool.finished", {
      ...aboutCall,
      parentCallId,
      status: z.enum(CALL_STATUSES),
      result: shown,
      failedCheck: z.string().describe("The check that the result failed.").optional(),
    }),
    event("approval.requested", {
      approvalId: z.string(),
      kind: z.enum(APPROVAL_KINDS),
      ...aboutCall,
      expiresAt: timestamp.nullable(),
      input: shown,
      summary: z.string().optional(),
    }),
    event("approval.decided", { approvalId: z.string(), callId: z.string(), status: z.enum(APPROVAL_STATUSES) }),
    event("run.waiting", { for: waitingFor }),
    event("run.resumed", {}),
    event("context.compacted", {
      action: z.enum(["clear", "drop", "summarize"]),
      reason: z.enum(CUT_REASONS),
      tokens: z.int().describe("The context's size before."),
      window: z.int(),
    }),
    event("answer.rejected", { failedCheck: z.string().describe("For admins.").optional() }).describe(
      "The last step's text failed the agent's checks, and is not the answer.",
    ),
    event("alert.raised", { kind: z.enum(ALERT_KINDS), rule: z.string() }).describe("A security event. For admins."),
    event("recovery.attempted", { rung: z.enum(RUNGS), cause: z.string(), callId: z.string().optional() }),
    event("run.ended", {
      stopReason: z.enum(STOP_REASONS),
      output: z.string(),
      data: z.unknown().optional(),
      problem: runProblem.optional(),
      quiet: z
        .boolean()
        .describe("The user is told nothing: the run is a child, or a person has the session.")
        .optional(),
    }),
    event("flow.stepped", { path: z.string().describe("The step's place in the flow, such as 2.do.0.") }),
    event("message.added", { text: z.string(), template: template.optional(), from: z.enum(AUTHORS) }),
    event("delivery.failed", { channel: z.string().optional(), code: z.string(), reason: z.string() }).describe(
      "For admins.",
    ),
    event("session.escalated", { reason: z.string().describe("For staff and admins.").optional() }),
    event("session.takenOver", {}),
    event("session.handedBack", {}),
    event("session.handedOff", { agent: z.string() }),
    event("session.closed", { reason: z.string(), from: closer }),
  ])
  .meta({ id: "Event", description: "Clients must tolerate new types and fields." });
export type PublicEvent = z.infer<typeof publicEvent>;

/** In a list, each event carries the cursor that SSE sends as its `id`. */
export const listedEvent = z.intersection(publicEvent, z.object({ id: z.string() }));
export type ListedEvent = PublicEvent & { id: string };
