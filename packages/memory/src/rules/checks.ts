import type { Config, JournalEvent } from "@arreio/core";
import { type EventRef, Refusal, type Section, type TenantTransaction } from "@arreio/runtime";
import { z } from "zod";
import { vetted } from "../wording.ts";
import { isConfigured } from "./config.ts";
import { proposeRule } from "./write.ts";

export const checksSection: Section<boolean, EventRef> = {
  key: "rulesFromChecks",
  per: "agent",
  schema: z.boolean().describe("A failed check proposes its hint as a rule.").optional(),

  *problems(isOn, { agents, tools }, name) {
    const agent = agents[name];
    if (isOn && !agent?.answer?.hint && !(agent?.intents ?? agent?.tools)?.some((tool) => tools[tool]?.check?.hint))
      yield { path: [], message: "needs a hint, in the agent's answer or in the check of one of its tools" };
  },

  applied: (isOn) => (isOn ? { events: ["check.failed"] } : {}),

  async work({ name: agent, data }, { tenant, entry: isOn, readEvent, audit }) {
    const found = isOn ? await readEvent(data) : undefined;
    const text = found?.session.agent === agent && ruleFor(tenant.config, agent, found.event);
    if (!found || !text) return;
    const { runId } = found.event;
    try {
      const wording = vetted(text, "hint");
      // In any status: a check keeps failing, and an admin who has said no is not asked again.
      const isKnown = async (tx: TenantTransaction) =>
        (await tx.query("select from rules where agent = $1 and fingerprint = $2", [agent, wording.fingerprint]))
          .length > 0;
      // The usual case is settled before the tenant's lock is taken.
      if (isConfigured(tenant.config, agent, wording.fingerprint) || (await tenant.transaction(isKnown))) return;

      const writer = { user: null, actor: null, sessionId: data.sessionId, runId, isAdmin: false };
      const work = async (tx: TenantTransaction) =>
        (await isKnown(tx)) || proposeRule(tx, agent, wording, "check", writer);
      await tenant.transaction(work, { exclusive: true });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await audit("rule.skip", { runId, reason: error.message });
    }
  },
};

/** Made of the config alone, since an event's `problem` may quote a result. Nothing, if no hint was given for it. */
function ruleFor({ agents, tools }: Config, agent: string, event: JournalEvent): string | undefined {
  if (event.type === "answer.checked") {
    const hint = agents.get(agent)?.answer?.hint;
    return hint && event.problem?.endsWith(hint) ? `Before you answer: ${hint}` : undefined;
  }
  if (event.type !== "call.finished") return undefined;
  const hint = tools.get(event.tool)?.check?.hint;
  return hint && event.problem?.endsWith(hint)
    ? `Results of ${event.tool} have failed a check with this hint: ${hint}`
    : undefined;
}
