import type { Call } from "./calls.ts";
import { ADMIN_ROLE, canBeSpared, gatingOf, REQUESTER, type Tool } from "./config/config.ts";
import type { ToolSpec } from "./config/schema.ts";
import { durationMs } from "./config/values.ts";
import type { Draft } from "./events.ts";
import { evaluate, holds, type Scope } from "./expressions.ts";
import { canonicalJson, type JsonObject, wholeText } from "./json.ts";

const DEFAULT_TIMEOUT_MS = durationMs("72h");
const MAX_SUMMARY_CHARS = 2_000;

/** What a person is asked to approve. */
export interface Ask {
  by: string[];
  timeoutMs: number;
  input: JsonObject;
  summary: string;
  /** Whether the summary is the tool's own, and so says which of the lookup's facts matter. */
  summarized: boolean;
  /** An earlier call of this tool, by this user, has an outcome that nobody has settled. */
  afterUnknown: boolean;
  /** The call would have been spared, but for text from outside. */
  afterUntrusted: boolean;
}

/** What can take a waiver or an `unless` away. */
export interface Circumstances {
  /** An earlier call of this tool, by this user, has an outcome that nobody has settled. */
  inDoubt?: boolean;
  /** The session holds text from outside. */
  untrusted?: boolean;
}

/** An admin key that names no user is nobody's requester. */
export type Decider = { user?: string; roles: readonly string[] };

/** The roles by which someone may decide an approval: none, if they may not. */
export function decidesAs({ by, user }: { by: readonly string[]; user: string }, decider: Decider): string[] {
  if (decider.user === user) return by.includes(REQUESTER) ? [REQUESTER] : [];
  return decider.roles.filter((role) => role === ADMIN_ROLE || (role !== REQUESTER && by.includes(role)));
}

/** The approval that a call needs under every one of `definitions` (its tool, then and now), if any. */
export function approvalNeeded(
  definitions: [Tool, ...Tool[]],
  scope: Scope & { input: JsonObject },
  { inDoubt = false, untrusted = false }: Circumstances,
): Ask | undefined {
  const asking = definitions.filter((tool) => {
    const gating = gatingOf(tool);
    return gating && (inDoubt || gating.unless === undefined || !holds(gating.unless, scope));
  });
  const spared = untrusted && !inDoubt ? definitions.filter((tool) => !asking.includes(tool)) : [];
  const tightened = spared.flatMap((tool) => whenUntrusted(tool) ?? []);
  const applying = [...asking.flatMap((tool) => gatingOf(tool) ?? []), ...tightened];
  if (applying.length === 0 && !inDoubt) return undefined;

  const by = (applying[0]?.by ?? []).filter((role) => applying.every((rule) => rule.by.includes(role)));
  return {
    by: inDoubt ? by.filter((role) => role !== REQUESTER) : by,
    timeoutMs: applying[0]?.timeout ?? DEFAULT_TIMEOUT_MS,
    input: scope.input,
    summary: summarize(definitions[0], scope),
    summarized: gatingOf(definitions[0])?.summary !== undefined,
    afterUnknown: inDoubt,
    afterUntrusted: asking.length === 0 && tightened.length > 0,
  };
}

/** Who confirms a call that text from outside keeps from being spared. With nobody named, an admin does. */
export function whenUntrusted(tool: ToolSpec): { by: string[]; timeout?: number } | undefined {
  const rule = tool.approval?.whenUntrusted ?? gatingOf(tool) ?? { by: [] };
  return canBeSpared(tool) && "by" in rule ? rule : undefined;
}

/**
 * Whether the call was approved just as it would now be asked, by someone who could still approve it. `rolesNow` has
 * the present roles of the users who decided.
 */
export function isApproved(
  { approval, lookup }: Call,
  ask: Ask,
  rolesNow: ReadonlyMap<string, string[]> | undefined,
): boolean {
  if (approval?.decision?.status !== "approved") return false;
  const { request, decision } = approval;
  const roles = (decision.user === undefined ? undefined : rolesNow?.get(decision.user)) ?? decision.as ?? [];
  const entitled = decidesAs({ by: ask.by, user: request.user }, { user: decision.user, roles }).length > 0;
  const sameFacts = ask.summarized || canonicalJson(request.lookup ?? null) === canonicalJson(lookup?.result ?? null);
  return (
    entitled &&
    sameFacts &&
    request.summary === ask.summary &&
    canonicalJson(request.input) === canonicalJson(ask.input)
  );
}

/** Asks a person what became of a call. The run's own user is not the one to say. */
export function askOutcome(
  run: { id: string; user: string },
  call: Call,
  tool: Tool | undefined,
  approvalId: string,
  question: string,
): Draft {
  const by = gatingOf(tool)?.by.filter((role) => role !== REQUESTER) ?? [];
  return {
    type: "approval.requested",
    runId: run.id,
    approvalId,
    kind: "outcome",
    callId: call.id,
    tool: call.tool,
    show: tool?.show || undefined,
    user: run.user,
    input: { ...(call.started?.input ?? call.input), ...call.started?.bound },
    summary: question.slice(0, MAX_SUMMARY_CHARS),
    by,
    undoes: call.undoes,
    select: tool?.select,
  };
}

/** A summary that cannot be shown whole throws, and so denies: nobody should approve on less than the config promised. */
function summarize(tool: Tool, scope: Scope): string {
  const source = gatingOf(tool)?.summary;
  if (source === undefined) return `${tool.name}: ${tool.description}`.slice(0, MAX_SUMMARY_CHARS);
  const summary = wholeText(evaluate(source, scope));
  if (summary.length > MAX_SUMMARY_CHARS) throw new Error(`its summary is longer than ${MAX_SUMMARY_CHARS} characters`);
  return summary;
}

/** Comes before a decider's words wherever they are quoted, so that erasure can find them. */
export const THEIR_REASON = "Their reason: ";
