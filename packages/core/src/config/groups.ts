import { z } from "zod";
import { digest } from "../digest.ts";
import type { JsonObject } from "../json.ts";
import { type ToolSpec, toolBase } from "./schema.ts";

// A group is one entry of the config that stands for all the tools of some server, which are its members. Its keys are
// their defaults. What a server says of a member is its description and its arguments, and never a rule.

const MAX_NAME_CHARS = 64;
const DIGEST_CHARS = 6;
const ANY_ARGUMENTS = { type: "object" };

/** A tool as its server lists it. */
export interface Member {
  group: string;
  name: string;
  description: string;
  input: JsonObject;
}

const ownKeys = Object.entries(toolBase.omit({ type: true, callback: true }).shape).map(([key, schema]) => {
  const hasDefault = schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return [key, z.optional(hasDefault ? schema.unwrap() : schema)];
});
const member = z.strictObject(Object.fromEntries(ownKeys)) as z.ZodType<NonNullable<ToolSpec["members"]>[string]>;

/** The keys of every group. A type adds its own, and then hands `tools` on as `members`. */
export const groupBase = toolBase
  .pick({ approval: true, allow: true, resultTokens: true, attempts: true, flag: true, show: true, timeout: true })
  .extend({
    description: toolBase.shape.description.describe("What the server is for."),
    costOfMistake: toolBase.shape.costOfMistake,
    effect: toolBase.shape.effect.default("irreversible").describe("Of each tool that has none of its own."),
    untrusted: z.boolean().default(true).describe("Results hold text from outside, which tightens the gate."),
    tools: z
      .record(z.string().min(1).max(128), member)
      .default({})
      .describe("Keys for single tools, by their names at the server."),
  });

/** The name by which models, agents and roles know a member. */
export function memberName(group: string, name: string): string {
  const joined = `${group}__${name.replace(/[^\w-]/g, "_")}`;
  if (joined.length <= MAX_NAME_CHARS) return joined;
  return `${joined.slice(0, MAX_NAME_CHARS - DIGEST_CHARS)}${digest(joined).slice(0, DIGEST_CHARS)}`;
}

/** A group's approval and its cost of a mistake are for the members that share its effect. */
export function memberSpec({ members = {}, ...group }: ToolSpec, name: string, listed?: Member): ToolSpec {
  const own = Object.hasOwn(members, name) ? members[name] : undefined;
  const isAlike = (own?.effect ?? group.effect) === group.effect;
  return {
    ...group,
    description: listed?.description || `${name}, of: ${group.description}`,
    input: listed?.input ?? ANY_ARGUMENTS,
    foreign: own?.input === undefined,
    approval: isAlike ? group.approval : undefined,
    costOfMistake: isAlike ? group.costOfMistake : undefined,
    ...own,
  };
}

/** A config's tools, and beside each group the members that it names. */
export function withNamedMembers(tools: Readonly<Record<string, ToolSpec>>) {
  return Object.entries(tools).flatMap(([name, spec]): Declared[] => [
    { name, spec, path: ["tools", name] },
    ...Object.keys(spec.members ?? {}).map((own) => ({
      name: memberName(name, own),
      spec: memberSpec(spec, own),
      path: ["tools", name, "tools", own],
      member: { group: name, name: own },
    })),
  ]);
}

export interface Declared {
  name: string;
  spec: ToolSpec;
  /** Where the config has it. */
  path: string[];
  member?: Pick<Member, "group" | "name">;
}

/** The tool under a group's own name. A run has it only while the server wants its user's consent. */
export function connectingSpec(group: ToolSpec): ToolSpec {
  return {
    ...group,
    description:
      `Asks the user to connect their account, and waits until they have. You then get its tools. ` +
      `Call it only when the request needs them. It is for: ${group.description}`,
    effect: "read",
    approval: undefined,
    allow: undefined,
    untrusted: false,
  };
}
