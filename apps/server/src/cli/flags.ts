import { InvalidArgumentError } from "commander";

export const JSON_FLAG = ["--json", "report as JSON"] as const;
export const BASE_FILE_FLAG = ["--base <file>", "the base that the file extends"] as const;

export function parseCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("Write it as a whole number, from 1.");
  return Number(text);
}

export function parseUsd(text: string): number {
  if (!/^\d*\.?\d+$/.test(text)) throw new InvalidArgumentError("Write it as an amount, such as 0.05.");
  return Number(text);
}

/** For a flag that may be repeated. */
export function addPair(pair: string, pairs: Record<string, string> = {}): Record<string, string> {
  const equals = pair.indexOf("=");
  if (equals < 1) throw new InvalidArgumentError("Write it as NAME=VALUE.");
  return { ...pairs, [pair.slice(0, equals)]: pair.slice(equals + 1) };
}

/** Of a flag that takes a file or a version. Nothing, if it names a file. */
export function versionIn(choice: string): number | undefined {
  return /^\d+$/.test(choice) ? Number(choice) : undefined;
}
