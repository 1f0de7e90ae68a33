import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { getSystemErrorMap } from "node:util";
import { MAX_CONFIG_BYTES } from "@arreio/contract";
import type { LocatedProblem } from "../config/document.ts";
import { type Reporting, report } from "./output.ts";

/** With `file`, it is in that one and not in the config's. */
export type Finding = LocatedProblem & { file?: string };

export interface Findings {
  errors: Finding[];
  /** Worth knowing, but no reason to refuse the config. */
  notes: Finding[];
}

export function readConfigFile(file: string): Promise<Buffer> {
  return readFileUpTo(file, MAX_CONFIG_BYTES);
}

/** Reads one byte past the limit at most, which is enough to refuse a file of any size. */
export function readFileUpTo(file: string, maxBytes: number): Promise<Buffer> {
  return buffer(createReadStream(file, { end: maxBytes })).catch((error) => {
    throw new Error(`Cannot read ${file}: ${causeOf(error)}.`);
  });
}

export function causeOf({ errno = 0, message }: NodeJS.ErrnoException): string {
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}

/** In the form that editors link to. */
export function locate(config: string, { file = config, line, path, message }: Finding): string {
  return [line === undefined ? file : `${file}:${line}`, path, message].filter(Boolean).join(": ");
}

export function locateNote(config: string, note: Finding): string {
  return locate(config, { ...note, message: `note: ${note.message}` });
}

export function reportFindings(file: string, { errors, notes }: Findings, options: Reporting): void {
  const valid = errors.length === 0;
  report(options, { valid, errors, notes }, [
    ...errors.map((error) => locate(file, error)),
    ...notes.map((note) => locateNote(file, note)),
    ...(valid ? [`${file} is valid.`] : []),
  ]);
  process.exitCode = valid ? 0 : 1;
}
