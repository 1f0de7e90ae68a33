import { type Notation, splitChars, unescaped } from "./chars.ts";
import { DETECTORS, type DetectorKind } from "./detectors.ts";
import { patternSearch } from "./pattern.ts";
import { phraseSearch } from "./phrases.ts";
import type { GuardRule } from "./schema.ts";
import type { Finder, Search } from "./search.ts";

/** Any stretch of text may take this many steps for each character, and the spare ones besides. */
const MAX_STEPS_PER_CHAR = 150;
const MAX_SPARE_STEPS = 1_000_000;

/** The label of a text that took too much work to read. No rule can have it, as names have no spaces. */
const WORK_LIMIT = "work limit";

type Check = { search: Search; action: GuardRule["action"]; label: string; mask: string };

const compiled = new WeakMap<readonly GuardRule[], Check[]>();
const detectorSearches: Partial<Record<DetectorKind, Search>> = {};

function checksOf({ action, name, words, pattern, detect = [] }: GuardRule): Check[] {
  const check = (search: Search, kind: string, mask = kind) => ({
    search,
    action,
    label: name ?? kind,
    mask: `[${name ?? mask}]`,
  });
  if (words) return [check(phraseSearch(words), "words", "redacted")];
  if (pattern) return [check(patternSearch(pattern), "pattern", "redacted")];
  return [...new Set(detect)].map((kind) => {
    detectorSearches[kind] ??= patternSearch(DETECTORS[kind].shapes.join("|"), DETECTORS[kind]);
    return check(detectorSearches[kind], kind);
  });
}

/** Reads a text once, a character at a time, so that nothing depends on how it was cut into chunks. */
export class Scanner {
  readonly redacted = new Set<string>();
  blocked: string | undefined;

  readonly #finders: Finder[];
  readonly #notation: Notation;
  readonly #chars: string[] = [];
  /** How a character was written, where that differs. */
  readonly #escapes = new Map<number, string>();
  /** The longest match from each place. */
  readonly #matches = new Map<number, { end: number; mask: string }>();
  #spareSteps = MAX_SPARE_STEPS;
  #unread = "";
  #released = 0;
  #maskedTo = 0;

  constructor(rules: readonly GuardRule[], notation: Notation = "plain") {
    this.#notation = notation;
    const checks = compiled.get(rules) ?? rules.flatMap(checksOf);
    compiled.set(rules, checks);
    this.#finders = checks.map(({ search, action, label, mask }) =>
      search(this.#chars, (start, end) => {
        if (action === "block") this.blocked ??= label;
        else this.redacted.add(label);
        if (end > (this.#matches.get(start)?.end ?? 0)) this.#matches.set(start, { end, mask });
      }),
    );
  }

  /** Returns the text, with its masks, that nothing still to come can change. */
  read(chunk: string, last: boolean): string {
    if (this.#finders.length === 0) return chunk;
    const { chars, rest } = splitChars(this.#unread + chunk, this.#notation, last);
    this.#unread = rest;
    for (const written of chars) {
      const char = unescaped(written);
      if (!this.#step(char)) return this.#giveUp();
      if (char !== written) this.#escapes.set(this.#chars.length, written);
      this.#chars.push(char);
    }
    if (!last) return this.#release(this.#heldFrom());
    return this.#step("") ? this.#release(this.#chars.length) : this.#giveUp();
  }

  #step(char: string): boolean {
    this.#spareSteps = Math.min(MAX_SPARE_STEPS, this.#spareSteps + MAX_STEPS_PER_CHAR);
    for (const finder of this.#finders) this.#spareSteps -= 1 + finder.step(char, this.#chars.length);
    return this.#spareSteps >= 0;
  }

  #giveUp(): string {
    this.blocked ??= WORK_LIMIT;
    return `${this.#release(this.#heldFrom())}[${WORK_LIMIT}]`;
  }

  #heldFrom(): number {
    return this.#finders.reduce((least, finder) => Math.min(least, finder.heldFrom() ?? least), this.#chars.length);
  }

  /** Matches that overlap share the mask of the first. */
  #release(end: number): string {
    const pieces: string[] = [];
    for (; this.#released < end; this.#released++) {
      const match = this.#matches.get(this.#released);
      const written = this.#escapes.get(this.#released) ?? this.#chars[this.#released] ?? "";
      if (this.#released >= this.#maskedTo) pieces.push(match?.mask ?? written);
      if (match) this.#maskedTo = Math.max(this.#maskedTo, match.end);
    }
    return pieces.join("");
  }
}
