/** The name of something in a database, as Postgres stores it: with no quotes, and in its own case. */
export interface Name {
  schema?: string;
  name: string;
}

export const CATALOG = "pg_catalog";

/** Postgres's own schemas, and the views that extensions put beside a company's tables, such as pg_stat_statements. */
export function isSystem({ schema = "", name }: Name): boolean {
  return schema === "information_schema" || schema.startsWith("pg_") || name.startsWith("pg_");
}

export function quoted(identifier: string): string {
  return `"${identifier.replaceAll('"', '""')}"`;
}

/** As a query would write it. */
export function written({ schema, name }: Name): string {
  const parts = schema === undefined ? [name] : [schema, name];
  return parts.map((part) => (/^[a-z_][a-z0-9_]*$/.test(part) ? part : quoted(part))).join(".");
}

const PART = `"(?:[^"]|"")+"|[^".]+`;
const NAME = new RegExp(`^(?:(${PART})\\.)?(${PART})$`);

/** Reads a name from a config or an argument. Case is kept, so quotes are needed only around a dot. */
export function parseName(text: string): Name | undefined {
  const [, schema, name] = NAME.exec(text.trim()) ?? [];
  const unquote = (part: string) => (part.startsWith('"') ? part.slice(1, -1).replaceAll('""', '"') : part);
  return name === undefined ? undefined : { schema: schema && unquote(schema), name: unquote(name) };
}
