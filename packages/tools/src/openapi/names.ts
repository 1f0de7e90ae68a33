import { digest } from "@arreio/core";

/** For a tool, a secret or an argument. Providers refuse longer ones. */
const MAX_NAME_CHARS = 64;
const DIGEST_CHARS = 6;

/** Text as a name: in ASCII, with its accents dropped. It is empty if nothing is left. */
export function slug(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .split(/[^a-zA-Z0-9]+/)
    .filter(Boolean)
    .join("_");
}

export function snakeCase(text: string): string {
  return slug(text)
    .replace(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/g, "_")
    .toLowerCase();
}

/** Hands out names that are short enough, and each only once. */
export class Names {
  readonly #taken: Set<string>;
  readonly #repeats = new Map<string, number>();

  constructor(reserved: Iterable<string> = []) {
    this.#taken = new Set(reserved);
  }

  has(name: string): boolean {
    return this.#taken.has(fitted(name));
  }

  take(wanted: string): string {
    let name = wanted;
    let count = this.#repeats.get(wanted) ?? 1;
    while (this.has(name)) name = `${wanted}_${++count}`;
    this.#repeats.set(wanted, count);
    this.#taken.add(fitted(name));
    return fitted(name);
  }
}

/** A long name ends in a digest of the whole, so that it stays the same from one import to the next. */
function fitted(name: string): string {
  if (name.length <= MAX_NAME_CHARS) return name;
  return `${name.slice(0, MAX_NAME_CHARS - DIGEST_CHARS - 1)}_${digest(name).slice(0, DIGEST_CHARS)}`;
}
