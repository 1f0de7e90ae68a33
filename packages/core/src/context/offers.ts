import { type Agent, BUILT_IN, type Config } from "../config/config.ts";
import type { ToolOffer } from "../model.ts";
import type { Run } from "../run.ts";
import type { History } from "./history.ts";

/** The built-in tool that finds and loads others. */
export const SEARCH_TOOLS = "search_tools";

const MAX_LOADED_TOOLS = 30;
const MAX_LISTED_NAMES = 200;

/**
 * The definitions that a step is sent. Of many tools, these are the built-in ones, those that the agent always wants
 * and those that the model has searched for; `note` tells it of the rest. All are among the run's own.
 */
export function offersOf(
  config: Config,
  { context }: Agent,
  run: Run,
  history: History,
): { tools: ToolOffer[]; note?: string } {
  const all = run.tools.flatMap((name) => config.tools.get(name) ?? []);
  const searches =
    all.length > context.maxTools && all.some(({ name, type }) => name === SEARCH_TOOLS && type === BUILT_IN);
  if (!searches) return { tools: all.map(({ offer }) => offer) };

  const deferred = all.filter(({ name, type }) => type !== BUILT_IN && !context.keepTools.includes(name));
  const shown = all.filter((tool) => !deferred.includes(tool) || history.loaded.includes(tool.name));
  const names = deferred.slice(0, MAX_LISTED_NAMES).map(({ name }) => name);
  return {
    tools: shown.map(({ offer }) => offer),
    note: `You have ${deferred.length} more tools, which ${SEARCH_TOOLS} loads. Among them: ${names.join(", ")}.`,
  };
}

export function withLoaded(history: History, tools: readonly string[]): History {
  const earlier = history.loaded.filter((name) => !tools.includes(name));
  return { ...history, loaded: [...earlier, ...tools].slice(-MAX_LOADED_TOOLS) };
}
