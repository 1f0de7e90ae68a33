import { existsSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import type { EvalCase } from "@arreio/client";
import { isJsonObject, type Json, type JsonObject } from "@arreio/core";
import { isSeq, parseDocument, stringify } from "yaml";
import { InvalidConfig, type LocatedProblem, readDocument } from "../../config/document.ts";
import { type Finding, locate, readConfigFile } from "../config-file.ts";
import { append, editable } from "../yaml-text.ts";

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

export function inFile(file: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof InvalidConfig ? new Faults(file, error.problems) : error;
  };
}

export function readCases(file: string): Promise<WrittenCase[]> {
  return readConfigFile(file)
    .then((bytes) => casesIn(file, bytes))
    .catch(inFile(file));
}

function casesIn(file: string, bytes: Buffer): WrittenCase[] {
  const { value, lineOf } = readDocument(bytes, "the key cases");
  const { cases, defaults = {}, ...others } = value;
  const refuse = (path: string, message: string) => new InvalidConfig([{ path, message, line: lineOf([path]) }]);
  const [unknown] = Object.keys(others);
  if (unknown !== undefined) throw refuse(unknown, "is not a known key");
  if (!Array.isArray(cases)) throw refuse("cases", "must be a list");
  if (!isJsonObject(defaults)) throw refuse("defaults", "must be a mapping");

  return cases.map((own, index) => ({
    value: isJsonObject(own) ? withDefaults(own, defaults) : own,
    place(within, message) {
      const [key = "", tool = ""] = within;
      const isOwn = (ofCase: Json | undefined, name: string) => isJsonObject(ofCase) && name in ofCase;
      const isDefault =
        key === "stubs" && isOwn(defaults.stubs, tool)
          ? !isOwn((own as JsonObject).stubs, tool)
          : key in defaults && !isOwn(own, key);
      const path = isDefault ? ["defaults", ...within] : ["cases", `${index}`, ...within];
      return { file, path: path.join("."), message, line: lineOf(path) };
    },
  }));
}

function withDefaults(own: JsonObject, defaults: JsonObject): JsonObject {
  const stubs = isJsonObject(own.stubs) &&
    isJsonObject(defaults.stubs) && { stubs: { ...defaults.stubs, ...own.stubs } };
  return { ...defaults, ...own, ...stubs };
}

export function asYaml(value: object): string {
  return stringify(value, { lineWidth: 0, aliasDuplicateObjects: false });
}

/** Only inserts, so that the rest of the file stays as its author wrote it. */
export async function addCase(file: string, added: EvalCase): Promise<void> {
  const bytes = existsSync(file) ? await readConfigFile(file) : Buffer.alloc(0);
  if (bytes.length === 0) return writeFile(file, asYaml({ cases: [added] }));
  const cases = await readCases(file);
  if (cases.some(({ value }) => isJsonObject(value) && value.name === added.name))
    throw new Error(`${file} has the case "${added.name}" already.`);

  const { source, restore } = editable(bytes);
  const list = parseDocument(source).get("cases", true);
  if (!isSeq(list))
    throw new Error(`The cases of ${file} are an alias. Leave the file out, and paste what is printed.`);
  const parts = list.flow ? [JSON.stringify(added)] : asYaml([added]).split("\n").slice(0, -1);
  await writeFile(file, restore(append(source, list, parts)));
}
