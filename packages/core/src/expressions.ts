import {
  type CelInput,
  CelScalar,
  type CelValue,
  celEnv,
  celFunc,
  isCelError,
  isCelList,
  isCelMap,
  isCelUint,
  parse,
  plan,
} from "@bufbuild/cel";
import { strings } from "@bufbuild/cel/ext";
import { LRUCache } from "lru-cache";
import { type Hours, isOpen } from "./hours.ts";
import { isJsonObject, type Json } from "./json.ts";
import { compilePattern, metered } from "./patterns.ts";

/** Each nested macro multiplies the work by the length of a list, and nothing can interrupt an evaluation. */
const MAX_MACRO_DEPTH = 2;
const MAX_CACHED_PROGRAMS = 5_000;
const TYPE_NAMES = ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint", "strings"];

export type Scope = Readonly<Record<string, Json>>;

type Expr = NonNullable<ReturnType<typeof parse>["expr"]>;

const isOpenAt = celFunc("isOpen", [CelScalar.DYN, CelScalar.STRING], CelScalar.BOOL, (hours, time) =>
  isOpen(fromCel(hours) as Hours, time),
);
const env = celEnv({ funcs: [...strings, isOpenAt], re2: { compile: compilePattern } });
const programs = new LRUCache({ max: MAX_CACHED_PROGRAMS, memoMethod: (source: string) => plan(env, parse(source)) });

/** The value of a CEL expression. Throws if it has none. */
export function evaluate(source: string, scope: Scope): Json {
  const bindings = Object.fromEntries(Object.entries(scope).map(([name, value]) => [name, toCel(value)]));
  const result = metered(() => programs.memo(source)(bindings));
  if (isCelError(result)) throw new Error(result.message);
  return fromCel(result);
}

/** Whether a condition is exactly true. An error, or a value of any other type, is not. */
export function holds(source: string, scope: Scope): boolean {
  try {
    return evaluate(source, scope) === true;
  } catch {
    return false;
  }
}

/** What is wrong with an expression that may read `names`, if anything. */
export function expressionProblem(source: string, names: readonly string[]): string | undefined {
  try {
    inspect(parse(source).expr, names, [], 0);
    return undefined;
  } catch (error) {
    return (error as Error).message.replace("<input>:", "is not valid CEL at ");
  }
}

function inspect(expr: Expr | undefined, names: readonly string[], locals: string[], depth: number): void {
  const kind = expr?.exprKind;
  if (kind?.case === "identExpr" && ![...names, ...locals, ...TYPE_NAMES].includes(kind.value.name)) {
    throw new Error(`reads "${kind.value.name}", but only ${names.join(", ")} are known here`);
  }
  if (kind?.case === "comprehensionExpr") {
    if (depth === MAX_MACRO_DEPTH) throw new Error(`nests macros more than ${MAX_MACRO_DEPTH} deep`);
    inspect(kind.value.loopStep, names, [...locals, kind.value.iterVar, kind.value.accuVar], depth + 1);
  }
  for (const operand of operandsOf(kind)) inspect(operand, names, locals, depth);
}

function operandsOf(kind: Expr["exprKind"] | undefined): (Expr | undefined)[] {
  switch (kind?.case) {
    case "selectExpr":
      return [kind.value.operand];
    case "callExpr":
      return [kind.value.target, ...kind.value.args];
    case "listExpr":
      return kind.value.elements;
    case "structExpr":
      return kind.value.entries.flatMap(({ keyKind, value }) =>
        keyKind.case === "mapKey" ? [keyKind.value, value] : value,
      );
    case "comprehensionExpr":
      return [kind.value.iterRange];
    default:
      return [];
  }
}

/** Objects go in as Maps: the library would take a plain one with a `$typeName` key for a protobuf message. */
function toCel(value: Json): CelInput {
  if (Array.isArray(value)) return value.map(toCel);
  return isJsonObject(value) ? new Map(Object.entries(value).map(([key, child]) => [key, toCel(child)])) : value;
}

function fromCel(value: CelValue): Json {
  if (value === null || typeof value === "string" || typeof value === "boolean") return value;
  if (typeof value === "number" && Number.isFinite(value)) return value;
  if (typeof value === "bigint" && Number.isSafeInteger(Number(value))) return Number(value);
  if (isCelUint(value)) return fromCel(value.value);
  if (isCelList(value)) return [...value].map(fromCel);
  if (isCelMap(value)) return Object.fromEntries([...value].map(([key, child]) => [String(key), fromCel(child)]));
  throw new Error("the expression's value cannot be written as JSON");
}
