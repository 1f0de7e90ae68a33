import {
  isJsonObject,
  type JsonObject,
  MAX_JSON_DEPTH,
  name,
  nestsTooDeep,
  type ToolSpec,
  toolBase,
  withToolDefaults,
} from "@arreio/core";
import type { Capability, ToolCall, ToolOutcome, ToolType } from "@arreio/runtime";
import { z } from "zod";
import type { ToolContext, ToolDefinition } from "../arreio.d.ts";
import { formatPath } from "../issues.ts";
import { isToolError, jsonSchemaOf } from "./define.ts";

const MAX_RESULT_MB = 5;
const MAX_REPORTED_ISSUES = 10;
const ADMINS_DECIDE = toolBase.shape.approval.parse({ by: [] });

/** A stored config must open though its function has since gone. Nothing is then assumed of it. */
const GONE = { description: "This server no longer has this tool.", effect: "irreversible" } as const;

/** What a function does is the operator's to say. The tenant says who may call it, and when. */
const written = toolBase.omit({ effect: true, idempotent: true, input: true, callback: true }).extend({
  type: z.literal("function"),
  function: name.describe("The name of a tool that the operator has defined."),
  description: toolBase.shape.description.describe("The operator's, if left out.").optional(),
});

type FunctionSpec = ToolSpec & { function: string };
type Validated = { value?: unknown; issues?: { message: string; path?: (PropertyKey | { key: PropertyKey })[] }[] };

/** The operator's tools. Every tenant has each under its own name, and may give it rules as a `function` tool. */
export function functions(tools: ToolDefinition[]): Capability {
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const inputs = new Map(tools.map((tool) => [tool.name, jsonSchemaOf(tool)]));

  const type: ToolType<FunctionSpec> = {
    type: "function",
    schema: written.transform((keys): FunctionSpec => {
      const own = byName.get(keys.function);
      const { description, effect } = own ?? GONE;
      return withToolDefaults({
        ...keys,
        description: keys.description ?? description,
        effect,
        input: inputs.get(keys.function) ?? { type: "object" },
        foreign: true,
        idempotent: own?.idempotent ?? false,
        untrusted: keys.untrusted || (own?.untrusted ?? false),
        // Also for a config that was written while the function was still a read.
        approval: keys.approval ?? (effect === "irreversible" ? ADMINS_DECIDE : undefined),
      });
    }),
    *problems(spec) {
      if (!byName.has(spec.function))
        yield { path: ["function"], message: `names "${spec.function}", which is not among the tools in ARREIO_TOOLS` };
      // The schema would drop a misspelt one, and leave the real argument to the model.
      const { properties, additionalProperties } = spec.input;
      if (!isJsonObject(properties) || additionalProperties) return;
      for (const argument of Object.keys(spec.bind).filter((key) => !Object.hasOwn(properties, key)))
        yield { path: ["bind", argument], message: `is not an argument of ${spec.function}` };
    },
    start: () => ({
      async run(call) {
        const tool = byName.get(call.spec.function);
        return tool ? untilAborted(invoke(tool, call), call.signal) : { type: "error", result: GONE.description };
      },
    }),
  };
  const presets = tools.map(({ name }): [string, JsonObject] => [name, { type: "function", function: name }]);
  return { toolTypes: [type], presets: Object.fromEntries(presets) };
}

/** Code cannot be stopped from outside, but the run need not wait for it. */
function untilAborted(outcome: Promise<ToolOutcome>, signal: AbortSignal): Promise<ToolOutcome> {
  return new Promise((resolve, reject) => {
    signal.addEventListener("abort", () => resolve({ type: "lost", cause: "The call was stopped" }), { once: true });
    outcome.then(resolve, reject);
  });
}

async function invoke(tool: ToolDefinition, call: ToolCall): Promise<ToolOutcome> {
  try {
    const { value, issues } = await validate(tool, call.input);
    if (issues) return { type: "error", result: `Invalid arguments: ${describe(issues)}.` };
    call.signal.throwIfAborted();
    return outcomeOf(tool, await tool.run(value, contextOf(call)));
  } catch (error) {
    if (!isToolError(error)) throw error;
    return { type: "error", result: error.message, ...(error.retry && { retry: { unsent: true } }) };
  }
}

/** A transform may throw, as `BigInt` and `new URL` do. `run` has not begun, so the call is not lost. */
async function validate({ input }: ToolDefinition, given: JsonObject): Promise<Validated> {
  try {
    return (await input["~standard"].validate(structuredClone(given))) as Validated;
  } catch (error) {
    if (isToolError(error)) throw error;
    return { issues: [{ message: "the tool could not read them" }] };
  }
}

function contextOf({ id, run, tenant, vars, signal, traceparent }: ToolCall): ToolContext {
  // Copies, since the gate goes on reading these.
  const facts = structuredClone({ tenant: { id: tenant.id, vars }, user: run.user });
  return { callId: id, runId: run.id, sessionId: run.sessionId, ...facts, signal, traceparent };
}

function describe(issues: NonNullable<Validated["issues"]>): string {
  return issues
    .slice(0, MAX_REPORTED_ISSUES)
    .map(({ path = [], message }) => {
      const keys = path.map((part) => String(typeof part === "object" ? part.key : part));
      return `${formatPath(keys)} ${message}`.trim();
    })
    .join("; ");
}

function outcomeOf({ effect }: ToolDefinition, returned: unknown): ToolOutcome {
  // An effect that returned has happened, whatever it returned.
  const unusable = (fault: string): ToolOutcome =>
    effect === "read"
      ? { type: "error", result: `The result ${fault}.` }
      : { type: "ok", result: `The call succeeded, but its result ${fault}.` };
  try {
    const text = JSON.stringify(returned, (_, value) => (typeof value === "bigint" ? `${value}` : value)) ?? "null";
    if (Buffer.byteLength(text) > MAX_RESULT_MB * 2 ** 20) return unusable(`is over the limit of ${MAX_RESULT_MB} MB`);
    const result = JSON.parse(text);
    return nestsTooDeep(result) ? unusable(`nests more than ${MAX_JSON_DEPTH} levels deep`) : { type: "ok", result };
  } catch {
    return unusable("cannot be written as JSON");
  }
}
