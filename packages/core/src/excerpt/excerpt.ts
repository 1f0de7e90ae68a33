import { BYTES_PER_TOKEN, estimateTokens } from "../context/tokens.ts";
import { type Json, wholeText } from "../json.ts";
import { jsonLayout, layoutOf } from "./json-parts.ts";
import { type Divided, divide, noFields, type Part, part } from "./parts.ts";
import { match } from "./rank.ts";
import { Selection } from "./selection.ts";
import { type Ranked, standouts, varied } from "./standouts.ts";

/** A step ends once this many of its parts did not fit. */
const MAX_MISSES = 50;
/** Below this score a part shares only words that much of the result has. */
const MIN_HIT_SCORE = 0.5;
/** How much of the score of a heading, or of an enclosing record, goes to what stands under it. */
const INHERITED = 0.5;
/** How many of the best hits are shown with their surroundings. */
const HITS_IN_CONTEXT = 4;
/** This many hits on the same terms are a crowd, in which it takes more than words to choose. */
const MIN_CROWD = 10;
/** More divided parts than this, side by side, are a list of records and no longer the result's frame. */
const MAX_FRAME_BRANCHES = 8;

/** What matters most to `query` in a result, in at most `tokens` (50 or more). Undefined if the whole result fits. */
export function excerpt(result: Json, query: string, tokens: number): string | undefined {
  const whole = wholeText(result);
  if (estimateTokens(whole) <= tokens) return undefined;
  const room = tokens * BYTES_PER_TOKEN;
  const layout = typeof result === "string" ? layoutOf(whole.toWellFormed(), room) : jsonLayout(whole, room);
  const root = divide(part("", noFields), layout);
  const parts = descendants(root);
  const frame = frameOf(root);
  const hits = hitsAmong(parts, query);
  const bestFirst = varied(hits);
  const close = hits.filter(({ score }) => score >= (hits[0]?.score ?? 0) * 0.6).map((hit) => hit.part);
  const odd = standouts(parts, query);
  const oddHits = standouts(crowdIn(hits), query);
  const inContext = (some: Part[]) => some.flatMap((each) => [each, ...surroundings(each, room)]);
  const ends = frame.flatMap(({ layout }) => endsFirst(layout.parts, 4));

  const selection = new Selection(room);
  /** Keeps parts, in order, until the excerpt takes this share of its room. */
  const fill = (share: number, candidates: Iterable<Part>) => {
    let misses = 0;
    for (const each of candidates) if (!selection.keep(each, room * share) && ++misses === MAX_MISSES) return;
  };
  fill(1, [root]);
  fill(0.3, frame);
  fill(1, bestFirst.slice(0, 1));
  fill(0.7, inContext(bestFirst.slice(0, 1)));
  // Hits can be accidents of wording, so the oddest parts get their room before the other hits do.
  const oddest = [0, 1, 2].flatMap((place) => [odd[place] ?? [], oddHits[place] ?? []].flat());
  fill(Math.min(0.8, selection.bytes / room + 0.3), oddest);
  if (sizeOf(close) <= room * 0.7) fill(0.9, close);
  fill(0.65, inContext(bestFirst.slice(0, HITS_IN_CONTEXT)));
  fill(0.6, bestFirst);
  fill(0.8, inContext(oddest));
  fill(0.7, oddHits);
  fill(0.92, odd);
  fill(0.97, ends);
  fill(1, bestFirst);
  fill(1, endsFirst(parts, room));
  return selection.show(root);
}

/** In order, and without the leads, which come with their parent and are ranked as its text. */
function descendants({ layout }: Part, found: Part[] = []): Part[] {
  for (const child of layout?.parts ?? []) {
    if (child.layout || !layout?.lead.includes(child)) found.push(child);
    descendants(child, found);
  }
  return found;
}

/** The divided parts that hold the result together, outermost first. */
function frameOf(root: Divided): Divided[] {
  const frame = [root];
  for (const { layout } of frame) {
    const branches = layout.parts.filter((child): child is Divided => child.layout !== undefined);
    if (branches.length <= MAX_FRAME_BRANCHES) frame.push(...branches);
  }
  return frame;
}

/** The parts that share telling words with the query, or stand under something that does. Best first. */
function hitsAmong(parts: Part[], query: string): Ranked[] {
  const texts = parts.map(({ text }) => text);
  const matches = match(texts, query);
  const hits = new Map<Part | undefined, Ranked>();
  parts.forEach((part, index) => {
    const { score = 0, kind = "" } = matches[index] ?? {};
    const above = hits.get(part.heading) ?? hits.get(part.parent);
    const total = score + (above?.score ?? 0) * INHERITED;
    if (total >= MIN_HIT_SCORE) hits.set(part, { part, score: total, kind: above ? `${above.kind}/${kind}` : kind });
  });
  return [...hits.values()].sort((a, b) => b.score - a.score);
}

/** The best kind of hit that has many members, such as every laptop when the request is for the cheapest. */
function crowdIn(hits: Ranked[]): Part[] {
  const sizes = new Map<string, number>();
  for (const { kind } of hits) sizes.set(kind, (sizes.get(kind) ?? 0) + 1);
  const best = hits.find(({ kind }) => (sizes.get(kind) ?? 0) >= MIN_CROWD);
  return hits.filter(({ kind }) => kind === best?.kind).map((hit) => hit.part);
}

/** The rest of the record that a hit is in, if that is not too large, or else the passages next to it. */
function surroundings(hit: Part, room: number): Part[] {
  let record: Part[] = [];
  for (let outer = hit.layout ? hit : hit.parent; outer?.parent; outer = outer.parent) {
    const inside = descendants(outer);
    if (sizeOf(inside) > room / 2) break;
    record = inside;
  }
  const { flows, parts } = hit.parent?.layout ?? {};
  if (record.length > 0 || !flows) return record;
  const near = [1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6].flatMap((offset) => parts?.[hit.index + offset] ?? []);
  return near.filter((_, index) => index < 2 || sizeOf(near.slice(0, index + 1)) <= room / 16);
}

function sizeOf(parts: Part[]): number {
  return parts.reduce((sum, { text }) => sum + text.length, 0);
}

/** Up to `count` parts: the first, the last, the second, and so on inwards. */
function endsFirst(parts: Part[], count: number): Part[] {
  return parts.slice(0, count).flatMap((_, index) => parts.at(index % 2 ? -(index + 1) / 2 : index / 2) ?? []);
}
