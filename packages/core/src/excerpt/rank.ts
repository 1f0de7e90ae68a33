import { looseTerms, queryTerms, wordsOf } from "./terms.ts";

/** BM25's k1 and b. Both are low: holding a term at all matters more than how often, or in how long a text. */
const SATURATION = 0.6;
const LENGTH_PENALTY = 0.4;
/** A word matches twice, as written and by its stem. A long number matches once, and says more. */
const NUMBER_WEIGHT = 3;
/** A joined term is marked `+`. Joined, four digits are too easily an accident: 10:42 is not order 1042. */
const LONG_NUMBER = /^(?!\+\d{1,4}$).*\d{3}/;
const MAX_JOINED_WORDS = 12;

interface Match {
  score: number;
  /** Equal for texts that hold the same terms of the query. */
  kind: string;
}

/** How relevant each text is to the query, by the words they share. Zero means none. */
export function rank(texts: readonly string[], query: string): number[] {
  return match(texts, query).map(({ score }) => score);
}

export function match(texts: readonly string[], query: string): Match[] {
  const find = finder(queryTerms(query));
  const holders = new Map<string, number>();
  let totalWords = 0;
  const found = texts.map((text) => {
    const words = wordsOf(text);
    const counts = find(words);
    for (const term of counts?.keys() ?? []) holders.set(term, (holders.get(term) ?? 0) + 1);
    totalWords += words.length;
    return { counts, length: words.length };
  });
  const weights = new Map<string, number>();
  for (const [term, held] of holders) {
    const rarity = Math.log(1 + (texts.length - held + 0.5) / (held + 0.5));
    weights.set(term, LONG_NUMBER.test(term) ? rarity * NUMBER_WEIGHT : rarity);
  }
  return found.map(({ counts, length }) => {
    if (!counts) return { score: 0, kind: "" };
    const damping = SATURATION * (1 - LENGTH_PENALTY + (LENGTH_PENALTY * length * texts.length) / totalWords);
    let score = 0;
    for (const [term, count] of counts) score += ((weights.get(term) ?? 0) * count) / (count + damping);
    return { score, kind: [...counts.keys()].sort().join() };
  });
}

/** Counts the terms in a text. Adjacent words are joined for as long as they spell one, whatever stood between them. */
function finder(terms: Set<string>): (words: string[]) => Map<string, number> | undefined {
  const beginnings = new Set([...terms].flatMap((term) => Array.from(term, (_, end) => term.slice(0, end))));
  const known = new Map<string, { word: string; held: string[]; begins: boolean }>();
  const learn = (written: string) => {
    const word = written.toLowerCase();
    const held = [word, ...looseTerms(word, "text")].filter((term) => terms.has(term));
    const entry = { word, held, begins: beginnings.has(word) };
    known.set(written, entry);
    return entry;
  };
  return (words) => {
    let counts: Map<string, number> | undefined;
    const count = (term: string) => {
      counts ??= new Map();
      counts.set(term, (counts.get(term) ?? 0) + 1);
    };
    for (let start = 0; start < words.length; start++) {
      const written = words[start] ?? "";
      const { word, held, begins } = known.get(written) ?? learn(written);
      for (const term of held) count(term);
      if (!begins) continue;
      let joined = word;
      for (const next of words.slice(start + 1, start + MAX_JOINED_WORDS)) {
        joined += next.toLowerCase();
        if (terms.has(joined)) count(`+${joined}`);
        if (!beginnings.has(joined)) break;
      }
    }
    return counts;
  };
}
