import {
  BUILT_IN,
  durationMs,
  isImmediateRead,
  isSecret,
  type JsonObject,
  MAX_PAUSE_MS,
  resultTokens,
  type Sendable,
  searchRungsLeft,
  storedResult,
  type Tool,
  traceIdOf,
  whyWithheld,
} from "@arreio/core";
import { credentialsFor } from "../credentials.ts";
import type { Action } from "../moves.ts";
import { Unavailable } from "../ports/journal.ts";
import { logIds } from "../ports/log.ts";
import type { Ports } from "../ports/ports.ts";
import { redact, resolver, withCredentials } from "../secrets.ts";
import type { Reading, RunAccess, ToolOutcome } from "../tool.ts";

const CREDENTIAL_WAIT_MS = durationMs("72h");

export type Sender = Pick<Action, "run" | "rules"> & {
  /** For a lookup or a reconcile: the call that it is about, as part of which it is traced. */
  serves?: string;
  /** Set where the call may make reads of its own. */
  read?(tool: string, input: JsonObject, signal: AbortSignal): Promise<Reading>;
};

/** As `send`, through the tool's breaker. While that is open an effect waits, and a read fails, to be answered without. */
export const sendUnlessBroken: typeof send = async (ports, sender, id, sendable, stopping) => {
  const { tool } = sendable;
  if (tool.type === BUILT_IN) return send(ports, sender, id, sendable, stopping);
  const admission = ports.health.admit(sender.rules.session.tenant, sender.rules.pinned.version, `tool/${tool.name}`);
  if ("waitMs" in admission) {
    const waits = tool.effect !== "read" || admission.waitMs <= MAX_PAUSE_MS;
    const result = `${tool.name} keeps failing, so this call was not sent. It may work again in a minute.`;
    return { type: "error", result, retry: waits ? { afterMs: admission.waitMs, unsent: true } : undefined };
  }
  const outcome = await send(ports, sender, id, sendable, stopping);
  // A target that refuses a call, or says when to come back, is up.
  const isDown =
    outcome.type === "lost" || (outcome.type === "error" && outcome.retry && outcome.retry.afterMs === undefined);
  if (!stopping.aborted) admission.report(!isDown);
  return outcome;
};

/** Sends a call once, within its tool's timeout. Secrets go in here, and are taken out of whatever comes back. */
export async function send(
  ports: Ports,
  sender: Sender,
  id: string,
  sendable: Sendable,
  stopping: AbortSignal,
): Promise<ToolOutcome> {
  const { run, rules } = sender;
  const credentials = await credentialsFor(ports, rules, run, sendable.tool).catch(unlessUnavailable);
  if (!credentials)
    return { type: "error", result: "The user's credentials could not be read.", retry: { unsent: true } };
  const lacking = sendable.tool.credentials.find((name) => !credentials.some((held) => held.name === name));
  if (lacking !== undefined) return awaitCredential(lacking);

  const secrets = withCredentials(rules.secrets, credentials);
  const outcome = await attempt(ports, { ...sender, rules: { ...rules, secrets } }, id, sendable, stopping);
  if (outcome.type === "error" && outcome.unauthorized && credentials[0]) {
    const ids = credentials.map(({ id }) => id);
    await ports.credentials.drop(rules.tenant, ids).catch(unlessUnavailable);
    return awaitCredential(credentials[0].name);
  }
  if (outcome.type === "wait") return outcome;
  if (outcome.type === "lost") return { ...outcome, cause: redact(secrets, outcome.cause) };
  return { ...outcome, result: redact(secrets, outcome.result) };
}

function awaitCredential(name: string): ToolOutcome {
  return { type: "wait", for: { kind: "credential", name }, timeoutMs: CREDENTIAL_WAIT_MS };
}

/** A driver that failed here would leave a call in doubt that is known not to have happened. */
function unlessUnavailable(error: unknown): undefined {
  if (!(error instanceof Unavailable)) throw error;
}

function accessTo({ journal }: Ports, { run, rules, read }: Sender, tool: Tool, signal: AbortSignal): RunAccess {
  const { pinned, present, session } = rules;
  const isGranted = (name: string) => !whyWithheld(present.config, present, name);
  const tools = () => run.tools.filter(isGranted).flatMap((name) => pinned.tools.get(name) ?? []);
  return {
    id: run.id,
    sessionId: session.id,
    traceId: traceIdOf(run),
    agent: run.agent,
    user: present.user,
    pinned,
    rungs: searchRungsLeft(run, tool.name),
    resultTokens: resultTokens(pinned, run, tool),
    tools: () => tools().map(({ offer }) => offer),
    files: run.files,
    reads: () => tools().flatMap((other) => (isImmediateRead(other) ? other.offer : [])),
    read: async (name, input) => read?.(name, input, signal) ?? { status: "denied", result: "A read makes no calls." },
    result: (handle) => storedResult(handle, async (seq) => (await journal.read(session, seq, 1))[0]),
  };
}

async function attempt(
  ports: Ports,
  sender: Sender,
  id: string,
  { tool, scope }: Sendable,
  stopping: AbortSignal,
): Promise<ToolOutcome> {
  const { run, rules, serves = id } = sender;
  const resolve = resolver(rules.secrets, scope);
  const input: JsonObject = { ...scope.input };
  try {
    for (const [name, value] of Object.entries(tool.bind)) if (isSecret(value)) input[name] = resolve(value);
  } catch (error) {
    return { type: "error", result: (error as Error).message };
  }
  if (stopping.aborted)
    return { type: "error", result: "The call was stopped before it left.", retry: { unsent: true } };

  const controller = new AbortController();
  const abort = () => controller.abort();
  const callOffTimeout = ports.clock.after(tool.timeout, abort);
  stopping.addEventListener("abort", abort);
  const { signal } = controller;
  try {
    const outcome = await ports.runTool(rules.session, {
      id,
      spec: tool,
      input,
      vars: rules.present.vars,
      traceparent: ports.observer?.traceparentOf(run, serves) ?? run.traceparent,
      resolve,
      signal,
      tenant: rules.tenant,
      run: accessTo(ports, sender, tool, signal),
    });
    if (outcome.type !== "lost" || !signal.aborted) return outcome;
    return {
      type: "lost",
      cause: stopping.aborted ? "The call was stopped" : `The call got no answer within ${tool.timeout} ms`,
    };
  } catch (error) {
    const about = { ...logIds(rules.session, run), tool: tool.name };
    ports.log.error({ ...about, error: redact(rules.secrets, `${error}`) }, "A tool threw.");
    return { type: "lost", cause: "The tool failed unexpectedly" };
  } finally {
    callOffTimeout();
    stopping.removeEventListener("abort", abort);
  }
}
