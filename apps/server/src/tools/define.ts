import { inputProblems, type JsonObject, name, toolBase } from "@arreio/core";
import { z } from "zod";
import type * as Arreio from "../arreio.d.ts";
import { formatPath, parseFields } from "../issues.ts";

// A module of tools may import another copy of this package than the one that runs it, so `instanceof` cannot tell.
const TOOL = Symbol.for("arreio.tool");
const TOOL_ERROR = Symbol.for("arreio.ToolError");

const definitionSchema = z.strictObject({
  name,
  ...toolBase.pick({ description: true, effect: true, idempotent: true, untrusted: true }).shape,
  input: z.custom<Partial<Arreio.InputSchema>>(
    (schema) => (schema as Partial<Arreio.InputSchema> | undefined)?.["~standard"]?.jsonSchema,
    "must be a z.object() from zod 4.2 or later",
  ),
  run: z.custom((run) => typeof run === "function", "must be a function"),
});

export const defineTool: typeof Arreio.defineTool = (definition) => {
  const [problem] = parseFields(definitionSchema, definition).problems ?? inputFaults(definition);
  if (!problem) return { ...definition, [TOOL]: true };
  const which = typeof definition?.name === "string" ? `The tool ${definition.name}` : "A tool";
  throw new Error(`${which} cannot be defined: ${formatPath(problem.path)} ${problem.message}.`);
};

export class ToolError extends Error implements Arreio.ToolError {
  override readonly name = "ToolError";
  readonly retry: boolean;

  constructor(message: string, { retry = false, ...options }: { retry?: boolean; cause?: unknown } = {}) {
    super(message, options);
    this.retry = retry;
    Object.defineProperty(this, TOOL_ERROR, { value: true });
  }
}

export function isTool(value: unknown): value is Arreio.ToolDefinition {
  return TOOL in Object(value);
}

export function isToolError(value: unknown): value is ToolError {
  return TOOL_ERROR in Object(value);
}

export function jsonSchemaOf({ input }: Arreio.ToolDefinition): JsonObject {
  // The copy leaves out the members that are no part of the schema.
  return JSON.parse(JSON.stringify(input["~standard"].jsonSchema.input({ target: "draft-2020-12" })));
}

function inputFaults(definition: Arreio.ToolDefinition) {
  try {
    return [...inputProblems(["input"], { input: jsonSchemaOf(definition), bind: {}, foreign: true })];
  } catch (error) {
    return [{ path: ["input"], message: `cannot be shown to a model: ${(error as Error).message}` }];
  }
}
