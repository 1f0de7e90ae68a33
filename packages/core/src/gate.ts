import { type Ask, approvalNeeded, type Circumstances, isApproved } from "./approvals.ts";
import type { Call } from "./calls.ts";
import type { Config, Tool } from "./config/config.ts";
import { computeArguments, type Value } from "./config/values.ts";
import { digest } from "./digest.ts";
import { evaluate, holds, type Scope } from "./expressions.ts";
import { pickedSeveral, SEVERAL_INTENTS } from "./intents.ts";
import { canonicalJson, type Json, type JsonObject, mapStrings } from "./json.ts";
import { fingerprint, type Run } from "./run.ts";
import { scopeOf, withNow } from "./scope.ts";
import { exhausted } from "./stop.ts";
import { type Present, whyNotGranted, whyWithheld } from "./tool-set.ts";
import { undoKey } from "./undo.ts";

/** Approvals for one call. It is asked again when what it would send, or its summary, changed after a yes. */
const MAX_ASKS = 3;

/** `input` is the caller's part of the arguments and `bound` the server's, less any secrets. */
export type Sendable = { tool: Tool; input: JsonObject; bound: JsonObject; scope: Scope & { input: JsonObject } };

/** `once` is the keys that no other call of the tenant may hold, and `businessKey` the value behind them. */
export type Allowed = Sendable & { type: "allowed"; rule: string; once: string[]; businessKey?: Json };
export type Refused = { type: "refused"; rule: string; status: "denied" | "error"; message: string };
export type Verdict =
  | Allowed
  | Refused
  | { type: "lookup"; rule: "lookup"; read: Sendable }
  | { type: "approval"; rule: "approval"; ask: Ask; once: string[] };

/**
 * The one check before any call executes. The call is made as `pinned` (the config that its run started with)
 * defines it, and must pass the rules of both that config and the present one.
 */
export function gate(
  pinned: Config,
  present: Present,
  run: Run,
  call: Call,
  circumstances: Circumstances = {},
): Verdict {
  const tool = pinned.tools.get(call.tool);
  // The same words for a withheld tool as for an invented one, so that the model learns nothing of it.
  if (!tool || !(call.onStart || run.tools.includes(call.tool))) {
    return deny("offered", `There is no tool named ${JSON.stringify(call.tool)} in this conversation.`);
  }
  if (call.malformed) return fault("schema", call.malformed);
  const scope = scopeOf(present, { context: run.context, vars: call.vars ?? run.vars });
  // The right to it comes with the right to its agent.
  if (call.onStart) return checkCall(pinned, present, tool, call, scope, circumstances);
  if (pickedSeveral(run)) return deny("intent", SEVERAL_INTENTS);
  const stop = exhausted(run);
  if (stop) return deny("budget", `The run has reached a limit (${stop.reason}).`);
  if (tool.effect !== "read" && run.staleSteps > 0 && run.seen.includes(fingerprint(call))) {
    return deny("repeat", "This very call has been made twice already.");
  }

  const whyNot = run.kind === "agent" ? whyWithheld : whyNotGranted;
  const withheld = whyNot(pinned, present, tool.name) ?? whyNot(present.config, present, tool.name);
  return withheld ? notAvailable(withheld, tool.name) : checkCall(pinned, present, tool, call, scope, circumstances);
}

/** The same check for a call outside any run, as from a page that a user has open. No agent chose it. */
export function gateOutside(present: Present, call: Call): Verdict {
  const { config } = present;
  const withheld = whyNotGranted(config, present, call.tool);
  if (withheld) return notAvailable(withheld, call.tool);
  return checkCall(config, present, config.tools.get(call.tool) as Tool, call, scopeOf(present, {}), {});
}

function checkCall(
  pinned: Config,
  present: Present,
  tool: Tool,
  call: Call,
  scope: Scope,
  circumstances: Circumstances,
): Verdict {
  return failingClosed(() => {
    const definitions = definitionsOf(tool, present);
    const sendable = prepareArguments(definitions, scope, call.input);
    if ("type" in sendable) return sendable;

    if (tool.lookup) {
      if (!call.lookup) return needLookup(gateRead(pinned, present, tool.lookup, sendable.scope));
      if (!call.lookup.ok)
        return fault("lookup", `The facts for this call could not be read from ${tool.lookup.tool}.`);
      sendable.scope = { ...sendable.scope, lookup: call.lookup.result };
    }
    return (
      checkConditions(definitions, withNow(sendable.scope, present)) ??
      checkApproval(definitions, present, sendable, call, circumstances)
    );
  });
}

/**
 * A read that a tool's definition asks for: its `lookup` or its `reconcile`. The right to it comes with the right to
 * that tool, but the read's own schema, bindings and condition hold.
 */
export function gateRead(
  pinned: Config,
  present: Present,
  read: { tool: string; input: Record<string, Value> },
  scope: Scope,
): Sendable | Refused {
  return failingClosed(() => {
    const definitions = definitionsOf(pinned.tools.get(read.tool) as Tool, present);
    const sendable = prepareArguments(definitions, scope, computeArguments(read.input, scope));
    return "type" in sendable ? sendable : (checkConditions(definitions, withNow(sendable.scope, present)) ?? sendable);
  });
}

type Definitions = [pinned: Tool, ...present: Tool[]];

function definitionsOf(pinned: Tool, { config }: Present): Definitions {
  const present = config.tools.get(pinned.name);
  return present && present !== pinned ? [pinned, present] : [pinned];
}

function prepareArguments(definitions: Definitions, scope: Scope, given: JsonObject): Sendable | Refused {
  const [tool] = definitions;
  const input = Object.fromEntries(Object.entries(given).filter(([name]) => !Object.hasOwn(tool.bind, name)));
  const problems = definitions.map(({ validate }) => validate(input)).find(Boolean);
  if (problems) return fault("schema", `Invalid arguments: ${problems}.`);
  const bound = computeArguments(tool.bind, { ...scope, input });
  return { tool, input, bound, scope: { ...scope, input: { ...input, ...bound } } };
}

function needLookup(read: Sendable | Refused): Verdict {
  if ("type" in read) return deny("lookup", "The facts for this call may not be read with these arguments.");
  return { type: "lookup", rule: "lookup", read };
}

function checkConditions(definitions: Definitions, scope: Scope): Refused | undefined {
  const forbidding = definitions.find(({ allow }) => allow !== undefined && !holds(allow, scope));
  return forbidding && deny("allow", `The rules of ${forbidding.name} do not allow this call.`);
}

function checkApproval(
  definitions: Definitions,
  present: Present,
  sendable: Sendable,
  call: Call,
  circumstances: Circumstances,
): Verdict {
  const { tool, scope } = sendable;
  const values = definitions.flatMap(({ once }) => (once === undefined ? [] : [evaluate(once, scope)]));
  // 7 and "7" are the same order to a target, so they are the same key.
  const keys = values.map((value) => digest(canonicalJson([tool.name, mapStrings(value, String, String)])));
  const once = [...new Set(keys), ...(call.undoes ? [undoKey(call.undoes)] : [])];

  const ask = approvalNeeded(definitions, { ...withNow(scope, present), input: scope.input }, circumstances);
  const allowed = { type: "allowed", once, businessKey: values[0], ...sendable } as const;
  if (!ask) return { ...allowed, rule: call.onStart ? "onStart" : passedBy(tool) };
  if (isApproved(call, ask, present.deciders)) return { ...allowed, rule: "approval" };
  if ((call.approval?.asked ?? 0) < MAX_ASKS) return { type: "approval", rule: "approval", ask, once };
  return deny("approval", "The facts kept changing after this call was approved.");
}

function passedBy({ approval, allow }: Tool): string {
  if (approval) return "waived" in approval ? "approval.waived" : "approval.unless";
  return allow === undefined ? "role" : "allow";
}

function failingClosed<Result>(check: () => Result): Result | Refused {
  try {
    return check();
  } catch (error) {
    return deny("error", `This call could not be checked: ${error instanceof Error ? error.message : error}`);
  }
}

function notAvailable(rule: string, tool: string): Refused {
  return deny(rule, `${tool} is not available to this user.`);
}

function deny(rule: string, message: string): Refused {
  return { type: "refused", rule, status: "denied", message };
}

function fault(rule: string, message: string): Refused {
  return { type: "refused", rule, status: "error", message };
}
