import { InvalidConfig, type LocatedProblem } from "../config/document.ts";
import { type Reporting, report } from "./output.ts";

/** With `file`, it is in that one and not in the config's. */
export type Finding = LocatedProblem & { file?: string };

export interface Findings {
  errors: Finding[];
  /** Worth knowing, but no reason to refuse the config. */
  notes: Finding[];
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

/** Reports an `InvalidConfig` as the file's findings, and throws any other error on. */
export function reportInvalid(file: string, error: unknown, options: Reporting): void {
  if (!(error instanceof InvalidConfig)) throw error;
  reportFindings(file, { errors: error.problems, notes: [] }, options);
}
