import { BLOCKED_FILE, type Draft, excerpt, screen } from "@arreio/core";
import type { Action, ActionOf } from "../moves.ts";
import { logIds } from "../ports/log.ts";
import type { Ports } from "../ports/ports.ts";
import type { Turn } from "../ports/sources.ts";
import type { FileText } from "../ports/tenant.ts";
import { agentOf } from "../rules.ts";
import { redact } from "../secrets.ts";

// What the context needs from outside the journal. No failure here fails the run.

export async function recall(ports: Ports, action: ActionOf<"recall">, signal: AbortSignal): Promise<Draft> {
  const about = { type: "context.recalled", runId: action.run.id } as const;
  try {
    return { ...about, ...(await ports.sources.recall(turnOf(action, signal), action.tokens, action.shown)) };
  } catch (err) {
    ports.log.error({ ...logIds(action.rules.session, action.run), err }, "Memory could not be read.");
    return { ...about, failed: true };
  }
}

export async function readAttachment(
  ports: Ports,
  action: ActionOf<"readAttachment">,
  signal: AbortSignal,
  isStopping: () => boolean,
): Promise<Draft[]> {
  const { run, rules, file, tokens } = action;
  const runId = run.id;
  const read = await ports.sources.attachment(turnOf(action, signal), file).catch((err): FileText => {
    if (!signal.aborted) ports.log.error({ ...logIds(rules.session, run), err }, "An attachment could not be read.");
    return { error: "The server failed to read it." };
  });
  // The run's next driver reads the file again. One that is stopping for good has only its bill to record.
  if (signal.aborted && "error" in read && !(isStopping() && read.usage)) return [];

  const { usage, costUsd, cause } = read;
  const about = { type: "attachment.read", runId, file, usage, costUsd, cause } as const;
  if ("error" in read) return [{ ...about, error: read.error }];

  // A file is its user's input as much as a message is.
  const { text, redacted, blocked } = screen(agentOf(rules).guardrails.input, redact(rules.secrets, read.text));
  if (blocked) {
    return [
      { ...about, error: BLOCKED_FILE },
      { type: "alert.raised", runId, kind: "input", rule: blocked },
      { type: "stop.requested", runId, reason: "blocked", code: "input_blocked" },
    ];
  }
  const masked = redacted.length > 0 ? redacted : undefined;
  return [{ ...about, text, excerpt: excerpt(text, run.input, tokens), redacted: masked }];
}

function turnOf({ run: { agent, user, input, start }, rules: { tenant, pinned } }: Action, signal: AbortSignal): Turn {
  return { tenant, pinned, limits: start?.limits, agent, user, input, signal };
}
