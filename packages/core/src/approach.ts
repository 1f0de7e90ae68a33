import { mayAfford } from "./budgets.ts";
import type { Config, Model } from "./config/config.ts";
import { cannotFit, dueCut } from "./context/compaction.ts";
import { type Context, contextOf, roomIn, shareOf } from "./context/context.ts";
import { dueGathering, type Gathering } from "./context/gather.ts";
import { type PreparedStep, prepare } from "./context/prepare.ts";
import { isSummarizing, type SummaryRequest, summaryRequest } from "./context/summary.ts";
import type { Draft } from "./events.ts";
import type { ModelRequest } from "./model.ts";
import { climb } from "./recovery.ts";
import { classifierRequest, guessTier, modelOfTier, ROUTED_TIERS, routed } from "./routing.ts";
import type { Run } from "./run.ts";
import type { State } from "./state.ts";
import type { Stop } from "./stop.ts";
import type { Tier } from "./words.ts";

/** A model call: the step itself, or one that serves it. `modelName` is the model's name in the config. */
export type Consultation = { modelName: string; model: Model } & (
  | ({ type: "callModel" } & PreparedStep)
  | { type: "classify"; request: ModelRequest; cramped: Tier[] }
  | ({ type: "summarize" } & SummaryRequest)
);

type Approach =
  | Consultation
  | Gathering
  | { type: "append"; events: Draft[] }
  | { type: "wait"; until: number }
  | { type: "stop"; stop: Stop };

/** The next thing on a run's way to a step: choose the model, gather, recover from a failure, make room, and then call it. */
export function approach(config: Config, state: State, run: Run, now: number): Approach {
  const context = contextOf(config, state, run);
  if (!context) return { type: "stop", stop: { reason: "failed", error: "This server has no model for the agent." } };
  if (run.start?.routing && run.model === undefined) return route(config, context);
  const gathering = dueGathering(config, context);
  if (gathering) return gathering;

  const failed = run.failures.at(-1);
  const recovery = failed && climb(config, context, failed);
  if (recovery)
    return Array.isArray(recovery) ? { type: "append", events: recovery } : { type: "stop", stop: recovery };
  if (failed?.retryAt && failed.retryAt > now) return { type: "wait", until: failed.retryAt };

  if (isSummarizing(context.history)) return summarize(config, context);
  if (cannotFit(context)) {
    const error = `The request has about ${context.tokens.estimated} tokens, and the model's window is ${context.model.contextWindow}.`;
    return { type: "stop", stop: { reason: "prompt_too_long", error, withdrawn: true } };
  }
  const cut = dueCut(context);
  if (cut) return { type: "append", events: [cut] };
  return { type: "callModel", modelName: context.modelName, model: context.model, ...prepare(context) };
}

function route(config: Config, context: Context): Approach {
  const { run, agent } = context;
  const cramped = ROUTED_TIERS.filter((tier) => wouldCut(context, config.models.get(modelOfTier(agent, tier))));
  const { tier, why } = guessTier(run.input);
  const model = config.models.get("light");
  if (!tier && model && agent.routing?.classifier) {
    return { type: "classify", modelName: "light", model, request: classifierRequest(model, run.input), cramped };
  }
  const event = routed(run, agent, tier ?? "medium", tier ? "heuristic" : "default", why, cramped);
  return { type: "append", events: [event] };
}

/** Whether another model would have the history cut sooner than the agent's own. A cut outlasts the run that made it. */
function wouldCut({ run, agent, model: own, tokens }: Context, model = own): boolean {
  return roomIn(model) < roomIn(own) && tokens.corrected >= roomIn(model) * shareOf(run) * agent.context.trimAt;
}

/** The run's own model stands in for a summarizer that is missing, has failed, or would spend what no limit can count. */
function summarize(config: Config, { run, agent, history, ...own }: Context): Approach {
  const { summaryModel } = agent.context;
  const usable = history.summarizing?.failures === 0 && mayAfford(config, run.start?.limits, summaryModel);
  const light = usable ? config.models.get(summaryModel) : undefined;
  const [modelName, model] = light ? [summaryModel, light] : [own.modelName, own.model];
  return { type: "summarize", modelName, model, ...summaryRequest(history, model, roomIn(model)) };
}
