/** Each costs every connection some tens of kilobytes. */
const MAX_FREQUENT = 100;

const names = new Map<string, string>();

/**
 * Marks a statement that every turn runs. Parsing and planning one costs Postgres several times what running it does,
 * so a connection keeps it prepared. Postgres plans it again whenever the search path, and so the tenant, has changed.
 */
export function frequent(text: string): string {
  if (!names.has(text) && names.size < MAX_FREQUENT) names.set(text, `arreio_${names.size}`);
  return text;
}

export function nameOf(text: string): string | undefined {
  return names.get(text);
}
