import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import type { EvalCase } from "@arreio/client";
import { isJsonObject, type Json, type JsonObject } from "@arreio/core";
import { isScalar, isSeq, parseDocument, stringify } from "yaml";
import { InvalidConfig, type LocatedProblem, readDocument } from "../../config/document.ts";
import { readConfigFile } from "../config-file.ts";
import { type Finding, locate } from "../findings.ts";
import { append, editable } from "../yaml-text.ts";

/** In a case of several turns, these defaults are for each. */
const TURN_KEYS = ["say", "files", "tier", "memory", "decide", "signals", "unanswered", "expect"];
/** A default's entries hold unless the case has one of the same name, so that no check is dropped unseen. */
const MERGED_KEYS = ["stubs", "decide", "expect"];

/** A case as it was written. The server checks it. */
export interface WrittenCase {
  value: Json;
  /** Gives a problem at a path within the case its file and line. */
  place(path: string[], message: string): Finding;
}

/** Faults in the user's files, each of which says where it is. */
export class Faults extends Error {
  readonly lines: string[];

  constructor(file: string, problems: (LocatedProblem | Finding)[]) {
    super("The files have errors.");
    this.lines = problems.map((problem) => locate(file, problem));
  }
}

/** The reader of configs speaks of one. */
function reworded(problem: LocatedProblem): LocatedProblem {
  return { ...problem, message: problem.message.replace(/^The config /, "") };
}

export function inFile(file: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof InvalidConfig ? new Faults(file, error.problems.map(reworded)) : error;
  };
}

export function readCases(file: string): Promise<WrittenCase[]> {
  return readConfigFile(file)
    .then((bytes) => casesIn(file, bytes))
    .catch(inFile(file));
}

function casesIn(file: string, bytes: Buffer): WrittenCase[] {
  const { value, lineOf } = readDocument(bytes, "the key cases");
  const { cases: listed, defaults = {}, ...others } = value;
  const cases = listed === null ? [] : listed;
  const refuse = (path: string, message: string) => new InvalidConfig([{ path, message, line: lineOf([path]) }]);
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) throw refuse(unknown, "is not a known key");
  if (!Array.isArray(cases)) throw refuse("cases", "must be a list");
  if (!isJsonObject(defaults)) throw refuse("defaults", "must be a mapping");

  return cases.map((own, index) => ({
    value: isJsonObject(own) ? withDefaults(own, defaults) : own,
    place(within, message) {
      const [first, number, ...ofTurn] = within;
      const isOfTurn = first === "turns" && TURN_KEYS.includes(ofTurn[0] ?? "");
      const [holder, rest] = isOfTurn
        ? [((own as JsonObject).turns as Json[] | undefined)?.[Number(number)], ofTurn]
        : [own, within];
      const [key = "", entry = ""] = rest;
      const isOwn = (ofCase: Json | undefined, name: string) => isJsonObject(ofCase) && name in ofCase;
      const isDefault =
        MERGED_KEYS.includes(key) && isOwn(defaults[key], entry)
          ? !isOwn((holder as JsonObject | undefined)?.[key], entry)
          : key in defaults && !isOwn(holder, key);
      const path = isDefault ? ["defaults", ...rest] : ["cases", `${index}`, ...within];
      return { file, path: path.join("."), message, line: lineOf(path) };
    },
  }));
}

function withDefaults(own: JsonObject, defaults: JsonObject): JsonObject {
  if (!Array.isArray(own.turns)) return merged(own, defaults);
  const only = (ofTurn: boolean) =>
    Object.fromEntries(Object.entries(defaults).filter(([key]) => TURN_KEYS.includes(key) === ofTurn));
  const turns = own.turns.map((turn) => (isJsonObject(turn) ? merged(turn, only(true)) : turn));
  return { ...merged(own, only(false)), turns };
}

function merged(own: JsonObject, defaults: JsonObject): JsonObject {
  const both = MERGED_KEYS.flatMap((key) => {
    const [first, second] = [defaults[key], own[key]];
    return isJsonObject(first) && isJsonObject(second) ? [[key, { ...first, ...second }]] : [];
  });
  return { ...defaults, ...own, ...Object.fromEntries(both) };
}

export function asYaml(value: object): string {
  return stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
}

/** Only inserts, so that the rest of the file stays as its author wrote it. */
export async function addCase(file: string, added: EvalCase): Promise<void> {
  const bytes = existsSync(file) ? await readConfigFile(file) : Buffer.alloc(0);
  const { source, restore } = editable(bytes);
  const isBlank = parseDocument(source).contents === null;
  const cases = isBlank ? [] : await readCases(file);
  if (cases.some(({ value }) => isJsonObject(value) && value.name === added.name))
    throw new Error(`${file} has the case "${added.name}" already.`);

  const text = restore(isBlank ? begun(file, source, added) : extended(file, source, added));
  // A file that could no longer be read would take its other cases with it.
  await Promise.resolve(Buffer.from(text))
    .then((written) => casesIn(file, written))
    .catch((error) => {
      throw error instanceof InvalidConfig
        ? new Error(`With this case, ${file} ${error.problems[0]?.message}. It is unchanged.`)
        : error;
    });
  await writeFile(file, text);
}

function begun(file: string, comments: string, first: EvalCase): string {
  const whole = { cases: [first] };
  const text = file.endsWith(".json") ? `${JSON.stringify(whole, null, 2)}\n` : asYaml(whole);
  return comments.replace(/[^\n]$/, "$&\n") + text;
}

function extended(file: string, source: string, added: EvalCase): string {
  const list = parseDocument(source).get("cases", true);
  if (isScalar(list) && list.range) {
    const [start, end] = list.range;
    const lines = asYaml([added]).trimEnd().replaceAll("\n", "\n  ");
    return `${source.slice(0, start).trimEnd()}\n  ${lines}\n${source.slice(end)}`;
  }
  if (!isSeq(list))
    throw new Error(`The cases of ${file} are an alias. Leave the file out, and paste what is printed.`);
  const parts = list.flow ? [JSON.stringify(added)] : asYaml([added]).split("\n").slice(0, -1);
  return append(source, list, parts);
}
