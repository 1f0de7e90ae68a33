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

/** For a call that the config spells out, where it names a group. */
export const NAMES_A_GROUP = "must name one tool, and not a server of them";

/** An argument that the tool requires, and that neither `given` nor its own `bind` has. */
export function* missingArgument(
  path: Path,
  name: string,
  { input, bind }: { input: JsonObject; bind: object },
  given: object,
): Generator<ConfigProblem> {
  const required = Array.isArray(input.required) ? input.required.map(String) : [];
  const missing = required.find((argument) => !Object.hasOwn(given, argument) && !Object.hasOwn(bind, argument));
  if (missing) yield { path, message: `lacks "${missing}", which ${name} requires` };
}
