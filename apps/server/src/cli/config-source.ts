import { dirname, isAbsolute, join } from "node:path";
import { ArreioError } from "@arreio/client";
import { MAX_CONFIG_BYTES } from "@arreio/contract";
import { isJsonObject } from "@arreio/core";
import { InvalidSkill, MAX_SKILLS, readSkillFolder } from "@arreio/skills";
import { InvalidConfig, type LocatedProblem, readDocument } from "../config/document.ts";
import { readConfigFile } from "./config-file.ts";
import type { Finding } from "./findings.ts";

/** A config as it is sent: its file, with each skill in place of its folder's path. */
export interface ConfigSource {
  text: string;
  notes: Finding[];
  /** Gives a problem that was found in `text` its line in the file. */
  place(problem: LocatedProblem): LocatedProblem;
}

/** Throws `InvalidConfig`, whose problems are findings. */
export async function readConfigSource(file: string): Promise<ConfigSource> {
  const bytes = await readConfigFile(file);
  // Before it is made text, which would hide that it was cut at the limit or is not UTF-8.
  const { value, lineOf } = readDocument(bytes);
  const skills = isJsonObject(value.skills) ? value.skills : {};
  const folders = Object.entries(skills).filter((entry): entry is [string, string] => typeof entry[1] === "string");
  // The schema refuses too many, with none of them read.
  if (folders.length === 0 || folders.length > MAX_SKILLS)
    return { text: bytes.toString(), notes: [], place: (problem) => problem };

  const errors: Finding[] = [];
  const notes: Finding[] = [];
  let text = "";
  for (const [name, folder] of folders) {
    const refuse = (message: string) =>
      errors.push({ path: `skills.${name}`, message, line: lineOf(["skills", name]) });
    const path = isAbsolute(folder) ? folder : join(dirname(file), folder.replaceAll("\\", "/"));
    try {
      const read = await readSkillFolder(path, name);
      skills[name] = read.skill;
      notes.push(...read.notes.map((note) => ({ ...note, path: "" })));
    } catch (error) {
      if (!(error instanceof InvalidSkill)) throw error;
      const { remark } = error;
      if (remark.line) errors.push({ ...remark, path: "" });
      else refuse(`${remark.file} ${remark.message}`);
    }
    text = JSON.stringify(value);
    if (Buffer.byteLength(text) <= MAX_CONFIG_BYTES) continue;
    refuse(`takes the config past its limit of ${MAX_CONFIG_BYTES} bytes`);
    break;
  }
  if (errors.length > 0) throw new InvalidConfig(errors);
  return { text, notes, place: (problem) => ({ ...problem, line: lineOf(problem.path.split(".")) }) };
}

/** For a `catch`: throws a server's `invalid_config` as `InvalidConfig`, with the lines that `place` gives. */
export function rethrowPlaced(place: ConfigSource["place"]): (error: unknown) => never {
  return (error) => {
    const isInvalid = error instanceof ArreioError && error.problem.code === "invalid_config";
    throw isInvalid ? new InvalidConfig(error.problem.errors?.map(place) ?? []) : error;
  };
}
