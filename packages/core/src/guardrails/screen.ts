import { Scanner } from "./scanner.ts";
import type { GuardRule } from "./schema.ts";

const CREDENTIALS: readonly GuardRule[] = [{ action: "block", detect: ["credentials"] }];

type Screened = {
  /** With a mask in place of every match, of block rules as well. */
  text: string;
  /** The labels of the redact rules that matched. */
  redacted: string[];
  /** The label of the block rule whose match comes first in the text, or `WORK_LIMIT`. */
  blocked?: string;
};

/** `rules` must have passed `guardRules`. They are compiled once for each array. */
export function screen(rules: readonly GuardRule[], text: string): Screened {
  const scanner = new Scanner(rules);
  const screened = { text: scanner.read(text, true), redacted: [...scanner.redacted] };
  return scanner.blocked === undefined ? screened : { ...screened, blocked: scanner.blocked };
}

export function hasCredentials(text: string): boolean {
  return screen(CREDENTIALS, text).blocked !== undefined;
}
