import { z } from "zod";
import type { JsonObject } from "../json.ts";
import { steps } from "./flow.ts";
import { type ToolSpec, toolBase, withToolDefaults } from "./schema.ts";
import { duration, isSecret, name } from "./values.ts";

// Tools that reach no target: the harness carries them out in the journal. Each passes the gate as any tool does.

const gated = toolBase.pick({
  description: true,
  costOfMistake: true,
  allow: true,
  approval: true,
  lookup: true,
  flag: true,
  show: true,
});
const awaited = gated.extend(toolBase.pick({ critical: true, resultTokens: true, untrusted: true, check: true }).shape);
/** Never `read`, so that no code, page or early read can start one. */
const effect = "reversible" as const;

function oneText(key: string, description: string, required: boolean): JsonObject {
  const properties = { [key]: { type: "string", pattern: "\\S", description } };
  return { type: "object", properties, required: required ? [key] : [] };
}

const flow = awaited
  .extend({ type: z.literal("flow"), input: toolBase.shape.input, bind: toolBase.shape.bind, steps })
  .refine(({ bind }) => !Object.values(bind).some(isSecret), {
    path: ["bind"],
    error: "cannot have a secret; bind it in the tool that sends it",
  })
  .transform((keys) => withToolDefaults({ ...keys, effect }));

const TASK = oneText("task", "All that it needs to know. It sees nothing of this conversation.", true);
const delegate = awaited
  .extend({ type: z.literal("delegate"), agent: name })
  .transform((keys) => withToolDefaults({ ...keys, effect, input: TASK }));

const REASON = oneText("reason", "What the other agent should know.", false);
const handoff = gated
  .extend({ type: z.literal("handoff"), agent: name })
  .transform((keys) => withToolDefaults({ ...keys, effect, input: REASON }));

export const CLIENT = "client";
const client = awaited
  .omit({ show: true })
  .extend(toolBase.pick({ effect: true, input: true, once: true }).shape)
  .extend({
    type: z.literal(CLIENT),
    untrusted: z
      .boolean()
      .default(true)
      .describe("A client's results count as text from outside, unless this is false."),
    timeout: duration("90d").prefault("10m").describe("How long the run waits for the result."),
  })
  .transform((keys) => withToolDefaults({ ...keys, show: true }));

export const HARNESS_TOOLS = { flow, delegate, handoff, client };

/** Whether a tool can be called with no run to wait or stop for it. Of the built-in ones, only the outcome shows that. */
export function isImmediateRead({ type, effect, callback, members }: ToolSpec): boolean {
  return effect === "read" && type !== CLIENT && !callback && !members;
}

export function isHarnessTool({ type }: ToolSpec): boolean {
  return Object.hasOwn(HARNESS_TOOLS, type);
}
