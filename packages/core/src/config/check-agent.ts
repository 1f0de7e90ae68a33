import { NO_USAGE } from "../model.ts";
import { TIERS } from "../words.ts";
import { ADMIN_ROLE, type Agent, type Model, type Provided } from "./config.ts";
import { type ConfigProblem, dangling, type Path, unusableSchema } from "./problem.ts";
import type { ConfigDocument } from "./schema.ts";

export function* agentProblems(
  path: Path,
  agent: Agent,
  knownTools: string[],
  document: ConfigDocument,
  provided: Provided,
): Generator<ConfigProblem> {
  const { tools, limits, context, routing } = agent;
  yield* dangling([...path, "tools"], tools, "tool", knownTools);
  yield* dangling([...path, "intents"], agent.intents ?? [], "tool", knownTools);
  if (agent.intents && tools.length > 0)
    yield { path: [...path, "tools"], message: "cannot stand beside intents; call them from a flow" };
  yield* dangling([...path, "settings"], agent.settings, "setting", Object.keys(document.settings ?? {}));
  const repeated = tools.findIndex((tool, index) => tools.indexOf(tool) !== index);
  if (repeated >= 0) yield { path: [...path, "tools", repeated], message: "is listed twice" };
  const stranger = context.keepTools.findIndex((tool) => !tools.includes(tool));
  if (stranger >= 0)
    yield { path: [...path, "context", "keepTools", stranger], message: "is not one of the agent's tools" };

  const roles = [ADMIN_ROLE, ...Object.keys(document.roles)];
  for (const role of Object.keys(limits.byRole))
    yield* dangling([...path, "limits", "byRole", role], role, "role", roles);
  yield* dangling([...path, "policy", "staff"], agent.policy?.staff ?? [], "role", roles);
  if (agent.policy?.hours !== undefined)
    yield* dangling(
      [...path, "policy", "hours"],
      agent.policy.hours,
      "hours",
      Object.keys(document.settings?.hours ?? {}),
    );
  if (routing) yield* dangling([...path, "routing", "flag"], routing.flag, "flag", Object.keys(document.flags));
  yield* unusableSchema([...path, "answer", "schema"], agent.answer?.schema);
  yield* unusableSchema([...path, "context", "schema"], context.schema);

  const models = new Map(Object.entries({ ...provided.models, ...document.models }));
  const routed = routing ? ["light", "heavy"] : [];
  yield* missingModel([...path, "model"], agent.model, models);
  for (const tier of routed) yield* missingModel([...path, "routing"], tier, models);
  // With no light model, the agent's own writes its summaries.
  if (context.summaryModel !== "light")
    yield* missingModel([...path, "context", "summaryModel"], context.summaryModel, models);

  const limit = costLimit(path, agent, document);
  if (!limit) return;
  const unpriced = withFallbacks([agent.model, ...routed], models).find(
    (model) => provided.cost(model, document, NO_USAGE) === null,
  );
  if (unpriced)
    yield {
      path: limit,
      message: `cannot be enforced, because the model "${unpriced.name}" has no known price; give it a price`,
    };
}

function* missingModel(path: Path, name: string, models: Map<string, Model>): Generator<ConfigProblem> {
  if (!TIERS.some((tier) => tier === name)) yield* dangling(path, name, "model", [...models.keys()]);
  else if (!models.has(name))
    yield { path, message: `names the tier "${name}", but neither this config nor the server has a model for it` };
}

/** Where the config limits what the agent may spend, if it does. */
function costLimit(path: Path, { limits }: Agent, { budgets }: ConfigDocument): Path | undefined {
  if (limits.costUsd !== undefined) return [...path, "limits", "costUsd"];
  const [role] = Object.entries(limits.byRole).find(([, { costUsd }]) => costUsd !== undefined) ?? [];
  return role ? [...path, "limits", "byRole", role, "costUsd"] : budgets && ["budgets"];
}

function withFallbacks(names: string[], models: Map<string, Model>): Model[] {
  const reached = new Set(names);
  for (const name of reached) reached.add(models.get(name)?.fallback ?? name);
  return [...reached].flatMap((name) => models.get(name) ?? []);
}
