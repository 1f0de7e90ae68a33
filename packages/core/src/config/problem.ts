import type { JsonObject } from "../json.ts";
import { validatorFor } from "./input-schema.ts";

export type Path = (string | number)[];
export interface ConfigProblem {
  path: Path;
  message: string;
}

export function* unusableSchema(path: Path, schema: JsonObject | undefined, foreign = false): Generator<ConfigProblem> {
  try {
    if (schema) validatorFor(schema, { foreign });
  } catch (error) {
    yield { path, message: `is not a usable JSON Schema: ${(error as Error).message.replace("strict mode: ", "")}` };
  }
}

export function* dangling(
  path: Path,
  names: string | string[],
  kind: string,
  known: string[],
): Generator<ConfigProblem> {
  for (const [index, name] of [names].flat().entries()) {
    if (known.includes(name)) continue;
    const message = `names the ${kind} "${name}", which is not defined`;
    yield { path: Array.isArray(names) ? [...path, index] : path, message };
  }
}
