import { EFFECTS, ENTRANCE_KINDS, LINK_KINDS } from "@arreio/core";
import { z } from "zod";

const names = z.array(z.string());
const approvers = names.describe("The roles that may decide, besides admin.");

const way = z.object({
  agent: z.string(),
  links: z
    .array(z.object({ kind: z.enum(LINK_KINDS), tool: z.string() }))
    .describe("Each call from the agent's own to the action, and what makes it."),
  roles: names.describe("Each of these is enough."),
  combined: z.array(names).describe("So is one role from each of these lists, unless there are none."),
  flags: names.describe("All of these must be on."),
});

const entrance = z.object({
  kind: z.enum(ENTRANCE_KINDS),
  name: z.string().describe("Of the tool, the schedule or the channel."),
  from: z.string().describe("The agent that passes the work on.").optional(),
  user: z.string().describe("Whose rights a schedule has.").optional(),
  to: z.string(),
});

const gate = z.object({
  allow: z.string().optional(),
  lookup: z.string().describe("The read that its conditions rest on.").optional(),
  approval: z.object({ by: approvers, timeoutMs: z.number(), unless: z.string().optional() }).optional(),
  waived: z.string().describe("Why it needs no approval.").optional(),
  once: z.string().optional(),
  whenUntrusted: z
    .union([z.object({ by: approvers }), z.object({ waived: z.string() })])
    .describe("For a call that would be spared, once its session holds text from outside.")
    .optional(),
});

const action = z.object({
  tool: z.string().describe("SERVER__* stands for those tools of an MCP server that the config does not name."),
  type: z.string(),
  effect: z.enum(EFFECTS).exclude(["read"]),
  costOfMistake: z.string().optional(),
  ways: z.array(way).describe("Empty if nobody can reach it."),
  entrances: z.array(entrance).describe("What leads to those ways' agents, besides a session with one."),
  gate,
  undo: z.string().optional(),
});

export const actionMap = z
  .object({
    version: z.int(),
    actions: z.array(action).describe("The irreversible ones first."),
    unstated: names.describe("The irreversible actions that state no cost of a mistake."),
    reads: names.describe("The config's tools that are taken to have no effect."),
    flags: z.record(z.string(), z.boolean()).describe("As the config has them, with no overrides."),
    complete: z.boolean().describe("False if the config has too many ways to list."),
  })
  .meta({ id: "ActionMap" });

export type ActionMap = z.infer<typeof actionMap>;
export type MappedAction = z.infer<typeof action>;
