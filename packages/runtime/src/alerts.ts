import type { Draft } from "@arreio/core";
import type { Rules } from "./rules.ts";
import type { ToolOutcome } from "./tool.ts";

/** For a call that was refused because it reached for something forbidden. The agent says whether its run goes on. */
export function forbiddenCall({ runId, pinned, present }: Rules, kind: "tool" | "address", tool: string): Draft[] {
  const alert: Draft = { type: "alert.raised", runId, kind, rule: tool };
  const stops = pinned.agents.get(present.session.agent)?.guardrails.forbiddenCalls === "stop";
  return stops ? [alert, { type: "stop.requested", runId, reason: "blocked" }] : [alert];
}

/** Nothing, unless it was the address guard that refused the call. */
export function forbiddenAddress(rules: Rules, tool: string, outcome: ToolOutcome): Draft[] {
  return outcome.type === "error" && outcome.forbidden ? forbiddenCall(rules, "address", tool) : [];
}
