import { BYTES_PER_TOKEN } from "../context/tokens.ts";
import { type Json, wholeText } from "../json.ts";

/** Where to cut, best first: after a line, an item, a sentence, a tag, a field or a word. */
const BOUNDARIES = [/\n/g, /\},(?=\{)|\],(?=\[)/g, /[}\]],/g, /[.!?] |。|<\/\w+>/g, /[,>]/g, /\s/g];
const MAX_CHARACTER_BYTES = 4;
const encoder = new TextEncoder();

/** The whole result in pages of at most `tokens`. Joined, they are exactly its text. */
export function pages(result: Json, tokens: number): string[] {
  return cut(wholeText(result), tokens * BYTES_PER_TOKEN);
}

/** Pieces of at most `bytes`, each ending at the best boundary in its second half. */
export function cut(text: string, bytes: number): string[] {
  const room = new Uint8Array(Math.max(1, Math.min(bytes / MAX_CHARACTER_BYTES, text.length)) * MAX_CHARACTER_BYTES);
  const pieces: string[] = [];
  let start = 0;
  do {
    // encodeInto stops before a character that does not fit, so it never splits a surrogate pair.
    const limit = start + encoder.encodeInto(text.slice(start, start + room.length), room).read;
    const end = limit === text.length ? limit : lastBoundary(text, Math.floor((start + limit) / 2), limit);
    pieces.push(text.slice(start, end));
    start = end;
  } while (start < text.length);
  return pieces;
}

function lastBoundary(text: string, from: number, to: number): number {
  const window = text.slice(from, to);
  for (const boundary of BOUNDARIES) {
    let end = 0;
    while (boundary.test(window)) end = boundary.lastIndex;
    if (end > 0) return from + end;
  }
  return to;
}
