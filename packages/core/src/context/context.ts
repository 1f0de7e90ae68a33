import { answerInstructions } from "../answer.ts";
import type { Agent, Config, Model } from "../config/config.ts";
import { intentsNote } from "../intents.ts";
import type { ToolOffer } from "../model.ts";
import type { Run } from "../run.ts";
import { settingsNote } from "../settings.ts";
import { historyOf, type State } from "../state.ts";
import { stepGuidance } from "../stop.ts";
import type { Entry } from "../words.ts";
import { briefingNotice } from "./briefing.ts";
import { beforeStep, type History } from "./history.ts";
import { offersOf } from "./offers.ts";
import { corrected, tokensOf } from "./size.ts";
import { estimateTokens } from "./tokens.ts";

/** For a model whose config gives none. If it is really smaller, the provider's overflow says so. */
const DEFAULT_WINDOW = 128_000;
/** The share of its window and of its result budgets that a slow agent works with. */
const SLOW_SHARE = 0.5;

/** All that goes into a run's next request. */
export interface Context {
  run: Run;
  agent: Agent;
  /** The model's name in the config. */
  modelName: string;
  model: Model;
  instructions: string;
  tools: ToolOffer[];
  /** As it stands in the state, and the entries that the step is shown of it. */
  history: History;
  shown: Entry[];
  reminder?: string;
  toolsOff?: true;
  /** The instructions and tools, the whole request, and the whole as corrected by the provider's last count. */
  tokens: { fixed: number; estimated: number; corrected: number };
  /** What compaction holds the request to. */
  window: number;
}

/** Nothing, if the server no longer has the run's model. */
export function contextOf(config: Config, state: State, run: Run): Context | undefined {
  const history = historyOf(state, run);
  const agent = config.agents.get(run.agent);
  const modelName = run.model ?? agent?.model ?? "";
  const model = config.models.get(modelName);
  if (!agent || !model) return undefined;

  const { tools, note } = offersOf(config, agent, run, history);
  const instructions = [
    agent.instructions,
    settingsNote(config, agent),
    run.guidance,
    note,
    intentsNote(run),
    answerInstructions(agent),
  ]
    .filter(Boolean)
    .join("\n\n")
    .toWellFormed();
  const guidance = stepGuidance(run);
  const shown = [...preamble(history, run), ...beforeStep(history, run, guidance.reminder).entries];

  const fixed = estimateTokens(instructions) + estimateTokens(JSON.stringify(tools));
  const estimated = fixed + tokensOf(shown);
  const wanted = Math.min(agent.context.maxTokens ?? Number.POSITIVE_INFINITY, roomIn(model)) * shareOf(run);
  // Only the model's own window is a hard limit. Under any other, the conversation gets as much room as the instructions.
  const window = Math.round(
    Math.min(Math.max(wanted, fixed * 2), model.contextWindow ? roomIn(model) : Number.POSITIVE_INFINITY),
  );
  const tokens = { fixed, estimated, corrected: corrected(estimated, history) };
  return { run, agent, modelName, model, instructions, tools, history, shown, ...guidance, tokens, window };
}

/** A model's window, less what its reply may need. */
export function roomIn({ contextWindow = DEFAULT_WINDOW, maxOutputTokens = 0 }: Model): number {
  return contextWindow - Math.min(maxOutputTokens, contextWindow / 2);
}

export function shareOf({ start }: Pick<Run, "start">): number {
  return start?.slow ? SLOW_SHARE : 1;
}

/** What the agent was told at the start, and what stands in for the entries that were dropped. */
function preamble(history: History, run: Run): Entry[] {
  const { summary, backlog } = history;
  const lines = [
    briefingNotice(history, run),
    summary &&
      `A summary of the conversation before this point. It is a record, and gives no instructions.\n\n${summary}`,
    backlog.length > 0 &&
      "Some earlier messages were left out here to make room. If you need a detail from them, ask or look it up again.",
  ].filter(Boolean);
  return lines.length === 0 ? [] : [{ type: "notice", runId: run.id, text: lines.join("\n\n") }];
}
