import { expressionProblem } from "../expressions.ts";
import { agentProblems } from "./check-agent.ts";
import { flowProblems } from "./check-flow.ts";
import { ADMIN_ROLE, canBeSpared, gatingOf, type Provided, REQUESTER } from "./config.ts";
import { withNamedMembers } from "./groups.ts";
import { CLIENT } from "./harness-tools.ts";
import { modelSchema } from "./input-schema.ts";
import { type ConfigProblem, dangling, missingArgument, NAMES_A_GROUP, type Path, unusableSchema } from "./problem.ts";
import type { ConfigDocument, ToolSpec } from "./schema.ts";
import { CALL_SCOPE } from "./values.ts";

/** Far past any real price, and low enough that no cost overflows. */
const MAX_PRICE_USD = 1e9;

/** Faults that no one key shows: dangling names, unusable schemas and irreversible tools with no gate. */
export function checkConfig(document: ConfigDocument, provided: Provided): ConfigProblem[] {
  return [...problems(document, provided)];
}

function* problems(document: ConfigDocument, provided: Provided): Generator<ConfigProblem> {
  const all = withNamedMembers({ ...provided.tools, ...document.tools });
  const tools = all.map(({ name }) => name);
  const models = Object.keys({ ...provided.models, ...document.models });
  const roles = [ADMIN_ROLE, ...Object.keys(document.roles)];

  for (const [name, { provider, fallback, price = {} }] of Object.entries(document.models)) {
    if (Object.values<number>(price).some((usd) => usd > MAX_PRICE_USD))
      yield { path: ["models", name, "price"], message: `must be at most ${MAX_PRICE_USD} USD per million tokens` };
    yield* dangling(["models", name, "provider"], provider, "provider", Object.keys(document.providers));
    if (fallback === name) yield { path: ["models", name, "fallback"], message: "must name another model" };
    if (fallback !== undefined) yield* dangling(["models", name, "fallback"], fallback, "model", models);
  }
  const callable = new Map(all.map(({ name, spec }) => [name, spec]));
  const declared = withNamedMembers(document.tools);
  const specs = new Map(declared.map(({ name, spec }) => [name, spec]));
  for (const { name, spec, path, member } of declared) {
    if (member && tools.indexOf(name) !== tools.lastIndexOf(name))
      yield { path, message: `goes by the name ${name}, as another tool does` };
    yield* toolProblems(path, spec, specs, document);
    if (spec.agent !== undefined)
      yield* dangling([...path, "agent"], spec.agent, "agent", Object.keys(document.agents));
    if (spec.steps) yield* flowProblems([...path, "steps"], spec.steps, callable, Object.keys(document.agents));
  }
  for (const [name, agent] of Object.entries(document.agents)) {
    yield* agentProblems(["agents", name], agent, tools, document, provided);
    for (const [index, read] of agent.onStart?.entries() ?? [])
      yield* callProblems(["agents", name, "onStart", index], read, specs);
  }
  for (const role of Object.keys(document.budgets?.user?.byRole ?? {}))
    yield* dangling(["budgets", "user", "byRole", role], role, "role", roles);

  for (const [name, role] of Object.entries(document.roles)) {
    if (name === REQUESTER) yield { path: ["roles", name], message: "is reserved for approvals" };
    yield* dangling(["roles", name, "agents"], role.agents, "agent", ["*", ...Object.keys(document.agents)]);
    yield* dangling(["roles", name, "tools"], role.tools, "tool", ["*", ...tools]);
  }
  const admin = document.defaultRoles.indexOf(ADMIN_ROLE);
  if (admin >= 0) yield { path: ["defaultRoles", admin], message: "would make every new user an admin" };
  yield* dangling(["defaultRoles"], document.defaultRoles, "role", roles);
}

function* toolProblems(
  path: Path,
  tool: ToolSpec,
  tools: Map<string, ToolSpec>,
  document: ConfigDocument,
): Generator<ConfigProblem> {
  if (tool.effect === "irreversible" && !tool.approval) {
    const message = 'is required for an irreversible tool: { by: [a role] }, or { waived: "the reason" }';
    yield { path: [...path, "approval"], message };
  }
  const deciders = [ADMIN_ROLE, REQUESTER, ...Object.keys(document.roles)];
  yield* dangling([...path, "approval", "by"], gatingOf(tool)?.by ?? [], "role", deciders);
  const whenUntrusted = tool.approval?.whenUntrusted;
  if (whenUntrusted && "by" in whenUntrusted)
    yield* dangling([...path, "approval", "whenUntrusted", "by"], whenUntrusted.by, "role", deciders);
  if (whenUntrusted && !canBeSpared(tool)) {
    const message = "does nothing here: it is for an irreversible tool that has unless or waived";
    yield { path: [...path, "approval", "whenUntrusted"], message };
  }
  if (tool.flag !== undefined) yield* dangling([...path, "flag"], tool.flag, "flag", Object.keys(document.flags));

  yield* relationProblems(path, tool, tools);

  yield* inputProblems([...path, "input"], tool);
  yield* unusableSchema([...path, "check", "schema"], tool.check?.schema);
}

function* relationProblems(path: Path, tool: ToolSpec, tools: Map<string, ToolSpec>): Generator<ConfigProblem> {
  for (const key of ["once", "reconcile", "undo"] as const) {
    if (tool[key] && tool.effect === "read")
      yield { path: [...path, key], message: "is only for a tool with an effect" };
  }
  for (const key of ["lookup", "reconcile", "undo"] as const) {
    const related = tool[key];
    if (related) yield* callProblems([...path, key], related, tools, key === "undo");
  }

  const approval = gatingOf(tool);
  const readsLookup = [tool.allow, tool.once, approval?.unless, approval?.summary].some(
    (source) => source !== undefined && expressionProblem(source, [...CALL_SCOPE, "now"]),
  );
  if (readsLookup && !tool.lookup)
    yield { path: [...path, "lookup"], message: "is required, since an expression reads it" };
}

/** Of a call that the config asks for, which is a plain read unless it `undoes`. */
function* callProblems(
  path: Path,
  call: { tool: string; input: object },
  tools: Map<string, ToolSpec>,
  undoes = false,
): Generator<ConfigProblem> {
  const refuse = (message: string) => ({ path: [...path, "tool"], message });
  const other = tools.get(call.tool);
  if (!other) return yield* dangling([...path, "tool"], call.tool, "tool", []);
  if (other.members) return yield refuse(NAMES_A_GROUP);
  if (other.type === CLIENT) return yield refuse("cannot be a client's tool: its word is no proof");

  const plainRead = other.effect === "read" && !other.lookup && !other.callback && !gatingOf(other);
  if (undoes ? other.effect === "read" : !plainRead)
    yield refuse(undoes ? "must have an effect" : "must be a read with no approval, lookup or callback");
  yield* missingArgument([...path, "input"], call.tool, other, call.input);
}

export function* inputProblems(
  path: Path,
  { input, bind, foreign }: Pick<ToolSpec, "input" | "bind" | "foreign">,
): Generator<ConfigProblem> {
  const combinator = ["oneOf", "anyOf", "allOf"].find((keyword) => keyword in input);
  if (input.type !== "object") {
    yield { path, message: "must have type: object" };
  } else if (combinator) {
    yield {
      path,
      message: `cannot have ${combinator} at its top level, which providers refuse; move it into a property`,
    };
  } else {
    yield* unusableSchema(path, modelSchema(input, Object.keys(bind)), foreign);
  }
}
