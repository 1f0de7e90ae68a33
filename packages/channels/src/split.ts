const FENCE = "```";
/** From the best place for a cut to the worst. */
const BREAKS = [/\n\n+/g, /\n/g, /(?<=[.!?…]) +/g, / +/g];

const graphemes = new Intl.Segmenter();

/** Parts of at most `max` UTF-16 units, none blank. A code block that is cut is closed, and opened again. */
export function split(text: string, max: number): string[] {
  const parts: string[] = [];
  let rest = text.trim();
  while (rest.length > max) {
    const [end, next] = cutIn(rest, max - FENCE.length);
    const part = rest.slice(0, end);
    const inCode = part.split(FENCE).length % 2 === 0 && rest.includes(FENCE, next);
    parts.push(inCode ? part + FENCE : part);
    rest = (inCode ? FENCE : "") + rest.slice(next);
  }
  return [...parts, rest].filter((part) => /\S/.test(part));
}

/** Where a part ends and the next begins. A break counts only past the middle, so that no part is a stub. */
function cutIn(text: string, room: number): [end: number, next: number] {
  const head = text.slice(0, room + 2);
  for (const pattern of BREAKS) {
    const found = [...head.matchAll(pattern)].findLast(({ index }) => index <= room);
    if (found && found.index > room / 2) return [found.index, found.index + found[0].length];
  }
  const whole = graphemes.segment(head).containing(room)?.index ?? 0;
  const end = whole > room / 2 ? whole : room - (head.slice(0, room).isWellFormed() ? 0 : 1);
  return [end, end];
}
