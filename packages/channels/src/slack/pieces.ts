import { FENCE } from "./mrkdwn.ts";

/** `chat.update` refuses more than 4,000 characters, and is reported to count bytes. The rest is room for marks. */
const MAX_PIECE_BYTES = 3_900;

/** Links, entities and fences, which a cut would turn into something else. */
const WHOLE = /<[^>]*>|&\w+;|```/g;
const BREAKS = ["\n\n", "\n", " "];
const graphemes = new Intl.Segmenter();

/** Cuts mrkdwn at the best break in each piece's second half. Code that is cut is closed, and opened again. */
export function pieces(text: string, maxBytes = MAX_PIECE_BYTES): string[] {
  const all: string[] = [];
  let rest = text;
  let inCode = false;
  while (rest.trim() !== "") {
    const end = cutOf(rest, maxBytes);
    const piece = rest.slice(0, end);
    const opening = inCode ? `${FENCE}\n` : "";
    inCode = inCode !== (piece.split(FENCE).length % 2 === 0);
    rest = rest.slice(end);
    if (piece.trim()) all.push(opening + piece.trimEnd() + (inCode && rest ? `\n${FENCE}` : ""));
  }
  return all;
}

function cutOf(text: string, maxBytes: number): number {
  const fits = new TextEncoder().encodeInto(text.slice(0, maxBytes + 1), new Uint8Array(maxBytes)).read;
  if (fits === text.length) return fits;

  const near = text.slice(0, 2 * maxBytes);
  const breaks = BREAKS.map((mark) => near.lastIndexOf(mark, fits - mark.length) + mark.length);
  // One grapheme may be longer than a piece.
  const cut = breaks.find((at) => at > fits / 2) ?? (graphemes.segment(near).containing(fits)?.index || fits);
  const straddling = [...near.matchAll(WHOLE)].find(({ index, 0: whole }) => index < cut && cut < index + whole.length);
  return straddling ? straddling.index || straddling[0].length : cut;
}
