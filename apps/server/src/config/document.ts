import { MAX_CONFIG_BYTES } from "@arreio/contract";
import {
  type ConfigProblem,
  isJsonObject,
  type JsonObject,
  MAX_JSON_DEPTH,
  nestsTooDeep,
  type Path,
} from "@arreio/core";
import { isMap, isNode, isScalar, isSeq, LineCounter, parseDocument } from "yaml";
import { formatPath } from "../issues.ts";

const MAX_REPORTED_PROBLEMS = 50;

export interface LocatedProblem {
  path: string;
  message: string;
  line?: number;
}

export class InvalidConfig extends Error {
  readonly problems: LocatedProblem[];

  constructor(problems: LocatedProblem[]) {
    super("The config is not valid.");
    this.problems = problems;
  }
}

export interface Document {
  value: JsonObject;
  /** The line of the key at `path`, or of the nearest one above it. */
  lineOf(path: Path): number | undefined;
}

export function invalidAt(problems: ConfigProblem[], lineOf: Document["lineOf"]): InvalidConfig {
  const reported = problems.slice(0, MAX_REPORTED_PROBLEMS);
  return new InvalidConfig(
    reported.map(({ path, message }) => ({ path: formatPath(path), message, line: lineOf(path) })),
  );
}

/** A document that came as data, and so has no lines. */
export function asDocument(value: object): Document {
  return { value: readDocument(Buffer.from(JSON.stringify(value))).value, lineOf: () => undefined };
}

/** Reads YAML, and so JSON too. */
export function readDocument(bytes: Uint8Array, expected = "keys such as agents, tools and roles"): Document {
  if (bytes.length > MAX_CONFIG_BYTES) throw invalid(`is larger than the limit of ${MAX_CONFIG_BYTES} bytes`);
  const lineCounter = new LineCounter();
  const text = attempt(
    () => new TextDecoder("utf-8", { fatal: true }).decode(bytes),
    "is not UTF-8 text; save it as UTF-8",
  );
  const document = attempt(() =>
    parseDocument(text, { lineCounter, merge: true, prettyErrors: false, stringKeys: true }),
  );

  const [fault] = [...document.errors, ...document.warnings];
  if (fault) throw invalid(`is not valid YAML or JSON: ${fault.message}`, lineCounter.linePos(fault.pos[0]).line);
  const value: unknown = attempt(() => document.toJS());
  if (!isJsonObject(value)) throw invalid(`must be a mapping, with ${expected}`);
  if (nestsTooDeep(value)) throw invalid(`nests deeper than ${MAX_JSON_DEPTH} levels`);

  const json = JSON.stringify(value);
  if (json.length > MAX_CONFIG_BYTES)
    throw invalid(`is larger than ${MAX_CONFIG_BYTES} bytes with its aliases written out`);
  return {
    value: JSON.parse(json),
    lineOf(path) {
      const offset = offsetOf(document.contents, path);
      return offset === undefined ? undefined : lineCounter.linePos(offset).line;
    },
  };
}

function offsetOf(node: unknown, [step, ...rest]: Path): number | undefined {
  if (step === undefined) return undefined;
  const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
  const item = isSeq(node) ? node.items[Number(step)] : undefined;
  const here = pair?.key ?? item;
  return offsetOf(pair?.value ?? item, rest) ?? (isNode(here) ? here.range?.[0] : undefined);
}

function attempt<Result>(work: () => Result, message?: string): Result {
  try {
    return work();
  } catch (error) {
    throw invalid(message ?? `cannot be read: ${(error as Error).message}`);
  }
}

function invalid(message: string, line?: number): InvalidConfig {
  return new InvalidConfig([{ path: "", message: `The config ${message}`, line }]);
}
