const EXCERPT_CHARS = 60;

/** Points at a place in a query, which is given as code points, since Postgres counts in those. */
export function near(query: string[], index: number): string {
  if (!(index >= 0 && index < query.length)) return "";
  const line = query.slice(0, index).filter((character) => character === "\n").length + 1;
  const [excerpt] = query
    .slice(index, index + EXCERPT_CHARS)
    .join("")
    .split(/[\r\n]/);
  return `\nLine ${line}, at: ${excerpt}`;
}
