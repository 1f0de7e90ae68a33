import { isJsonObject, type JsonObject, mapStrings } from "../json.ts";
import type { ToolOffer, Usage } from "../model.ts";
import { connectingSpec, type Declared, type Member, memberName, memberSpec, withNamedMembers } from "./groups.ts";
import { type ConfigVars, guardedVarsOf, operatorSecretsIn } from "./guarded.ts";
import { modelSchema, type Validate, validatorFor } from "./input-schema.ts";
import type { ConfigDocument, ToolSpec } from "./schema.ts";
import { compileSettings, type Settings } from "./settings.ts";

export const ADMIN_ROLE = "admin";
/** In `approval.by`: the user whose run it is. */
export const REQUESTER = "requester";

/** The `type` of a tool that every tenant has. */
export const BUILT_IN = "built-in";

export type Budgets = NonNullable<ConfigDocument["budgets"]>;
export type Provider = ConfigDocument["providers"][string];
export type Model = ConfigDocument["models"][string];
export type Agent = ConfigDocument["agents"][string];
export type Tool = ToolSpec &
  Pick<Declared, "name" | "member"> & {
    offer: ToolOffer;
    validate: Validate;
    /** The names of those that it sends. */
    credentials: string[];
  };

/** The entries of each key that a capability adds. Only that capability knows their shape. */
export type Sections = ReadonlyMap<string, ReadonlyMap<string, unknown>>;

/** A config ready for use. Names come from models and users, so they are looked up in Maps, never on objects. */
export interface Config extends ConfigVars {
  version: number;
  providers: ReadonlyMap<string, Provider>;
  models: ReadonlyMap<string, Model>;
  tools: ReadonlyMap<string, Tool>;
  /** As they were written. Under a group's name, `tools` has the one that asks for consent. */
  groups: ReadonlyMap<string, ToolSpec>;
  agents: ReadonlyMap<string, Agent>;
  roles: ReadonlyMap<string, ConfigDocument["roles"][string]>;
  defaultRoles: string[];
  flags: ReadonlyMap<string, boolean>;
  budgets?: Budgets;
  settings: Settings;
  /** The names of those that it has. */
  operatorSecrets: readonly string[];
  origins: readonly string[];
  sections: Sections;
  /** In USD, or null if the model of this name has no known price. */
  costOf(model: string, usage: Usage): number | null;
}

/** What the server adds to every tenant's config. A tenant's own tool or model of the same name comes first. */
export interface Provided {
  tools: Readonly<Record<string, ToolSpec>>;
  models: Readonly<Record<string, Model>>;
  cost(model: Model, document: ConfigDocument, usage: Usage): number | null;
}

/** A tool's rule for approvals, unless it has none or it is waived. */
export function gatingOf(tool: ToolSpec | undefined) {
  return tool?.approval && "by" in tool.approval ? tool.approval : undefined;
}

/** Whether some irreversible call of a tool can go ahead with nobody asked. Text from outside ends that. */
export function canBeSpared(tool: ToolSpec): boolean {
  const gating = gatingOf(tool);
  return tool.effect === "irreversible" && (!gating || gating.unless !== undefined);
}

export function isUntrusted(tool: string, ...configs: Config[]): boolean {
  return configs.some(({ tools }) => tools.get(tool)?.untrusted);
}

export function compileConfig(
  version: number,
  document: ConfigDocument,
  provided: Provided,
  sections: Sections = new Map(),
): Config {
  const tools = withNamedMembers({ ...provided.tools, ...document.tools });
  const models = new Map(Object.entries({ ...provided.models, ...document.models }));
  return {
    version,
    providers: new Map(Object.entries(document.providers)),
    models,
    tools: new Map(tools.map((tool) => [tool.name, compileTool(tool)])),
    groups: new Map(tools.flatMap(({ name, spec }) => (spec.members ? [[name, spec]] : []))),
    agents: new Map(
      Object.entries(document.agents).map(([name, agent]) => [name, { ...agent, tools: agent.intents ?? agent.tools }]),
    ),
    roles: new Map(Object.entries(document.roles)),
    defaultRoles: document.defaultRoles,
    flags: new Map(Object.entries(document.flags)),
    budgets: document.budgets,
    settings: compileSettings(document.settings),
    vars: document.vars ?? {},
    guardedVars: guardedVarsOf(document),
    operatorSecrets: operatorSecretsIn(document).map(({ name }) => name),
    origins: document.cors.origins,
    sections,
    costOf(name, usage) {
      const model = models.get(name);
      return model ? provided.cost(model, document, usage) : null;
    },
  };
}

const extended = new WeakMap<readonly Member[], WeakMap<Config, Config>>();

/** A config with the tools that its groups' servers listed. None of them takes the name of another tool. */
export function withMembers(config: Config, members: readonly Member[] | undefined): Config {
  if (!members?.length) return config;
  const byConfig = extended.get(members) ?? new WeakMap<Config, Config>();
  extended.set(members, byConfig);
  const known = byConfig.get(config);
  if (known) return known;

  const tools = new Map(config.tools);
  for (const listed of members) {
    const group = config.groups.get(listed.group);
    const name = memberName(listed.group, listed.name);
    if (!group || (tools.has(name) && !isMember(tools.get(name), listed))) continue;
    const member = { group: listed.group, name: listed.name };
    tools.set(name, compileTool({ name, member, spec: memberSpec(group, listed.name, listed) }));
  }
  const result = { ...config, tools };
  byConfig.set(config, result);
  return result;
}

export function isMember(tool: Tool | undefined, { group, name }: Member): boolean {
  return tool?.member?.group === group && tool.member.name === name;
}

function compileTool({ name, member, spec: written }: Omit<Declared, "path">): Tool {
  const spec = written.members ? connectingSpec(written) : written;
  const schema = modelSchema(spec.input, Object.keys(spec.bind));
  const offer = {
    name,
    description: spec.description.toWellFormed(),
    input: mapStrings(schema, (text) => text.toWellFormed()) as JsonObject,
  };
  // Compiled on first use: a tenant may have hundreds of tools, and a turn calls a few.
  let validate: Validate | undefined;
  return {
    ...spec,
    name,
    member,
    offer,
    credentials: [...Object.values(spec.bind), ...Object.values(spec.headers ?? {}), spec.connection].flatMap(
      (given) => (isJsonObject(given) && "credential" in given ? given.credential : []),
    ),
    validate(input) {
      validate ??= validatorFor(schema, spec);
      return validate(input);
    },
  };
}
