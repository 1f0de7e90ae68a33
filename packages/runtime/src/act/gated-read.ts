import {
  type Call,
  failedCheck,
  hasRoundedNumber,
  isImmediateRead,
  type JsonObject,
  nestsTooDeep,
  type Sendable,
  selected,
  type Verdict,
} from "@arreio/core";
import type { Ports } from "../ports/ports.ts";
import { lacksCredential } from "../secrets.ts";
import type { Reading, ToolOutcome } from "../tool.ts";
import { type Sender, sendUnlessBroken } from "./send.ts";

const MAX_READ_INPUT_CHARS = 64_000;

/** A reading, and what explains it: the `rule` behind its verdict, and if it was sent, as what and with what outcome. */
export type Explained = Reading & { rule: string; sent?: Sendable; outcome?: ToolOutcome };

/** Whether arguments that no model wrote are within what a model could. */
export function fitsAsInput(input: JsonObject): boolean {
  return !nestsTooDeep(input) && JSON.stringify(input).length <= MAX_READ_INPUT_CHARS;
}

/** A read that code or a page asks for, from the gate to its checked result. It is tried once, and cannot wait. */
export async function gatedRead(
  ports: Ports,
  sender: Sender,
  call: Call,
  gate: (call: Call) => Verdict,
  signal: AbortSignal,
): Promise<Explained> {
  const deny = (rule: string, result: string): Explained => ({ status: "denied", rule, result });
  if (!fitsAsInput(call.input) || hasRoundedNumber(call.input)) {
    const result = `The arguments must be at most ${MAX_READ_INPUT_CHARS} characters of JSON, with large numbers as text.`;
    return { status: "error", rule: "schema", result };
  }

  let verdict = gate(call);
  const tool = sender.rules.pinned.tools.get(call.tool);
  const isHidden = verdict.type === "refused" && verdict.status === "denied";
  if (tool && !isHidden && !isImmediateRead(tool)) return deny("effect", `${tool.name} is not a plain read.`);
  if (verdict.type === "lookup") {
    const { read } = verdict;
    const found = await sendUnlessBroken(ports, { ...sender, serves: call.id }, ports.clock.newId(), read, signal);
    const { status, result } = reading(read, found);
    verdict = gate({ ...call, lookup: { ok: status === "ok", result } });
  }
  if (verdict.type === "refused") return { status: verdict.status, rule: verdict.rule, result: verdict.message };
  if (verdict.type !== "allowed")
    return deny("approval", `${call.tool} needs an approval, which cannot be waited for.`);

  const outcome = await sendUnlessBroken(ports, sender, call.id, verdict, signal);
  const { status, result } = reading(verdict, outcome);
  const seen = status === "ok" ? selected(verdict.tool, result) : result;
  return { status, result: seen, rule: verdict.rule, sent: verdict, outcome };
}

function reading({ tool, scope }: Sendable, outcome: ToolOutcome): Reading {
  const error = (result: Reading["result"]): Reading => ({ status: "error", result });
  if (outcome.type === "lost") return error(`${outcome.cause}.`);
  if (outcome.type === "error") return error(outcome.result);
  if (outcome.type === "wait" && outcome.for.kind === "credential") return error(lacksCredential(outcome.for.name));
  if (outcome.type === "wait" || outcome.stop || outcome.load) return error(`${tool.name} must be called directly.`);
  const problem = failedCheck(tool, outcome.result, scope);
  return problem ? error(`The result failed a check: ${problem}`) : { status: "ok", result: outcome.result };
}
