import type { Json } from "@arreio/core";
import { KINDS_WITH_ROWS } from "./guard/definitions.ts";
import { noSuchTable } from "./guard/guard.ts";
import { type Name, parseName, written } from "./names.ts";
import type { Rights } from "./rights.ts";
import type { Rows, Source } from "./source/source.ts";

const MAX_TABLES_LISTED = 5_000;
const MAX_TABLES_DESCRIBED = 100;
const MAX_ENUM_VALUES = 50;
const BETWEEN_COMMAS = /(?:"[^"]*"|[^,])+/g;

type Table = Required<Name> & { id: number; kind: string; comment: string | null };
type Column = {
  table: number;
  name: string;
  type: string;
  nullable: boolean;
  isKey: boolean;
  references: (Required<Name> & { column: string })[] | null;
  values: string[] | null;
  comment: string | null;
};

const TABLES = `
  select jsonb_build_object(
    'id', c.oid::int8, 'schema', nspname, 'name', relname, 'comment', obj_description(c.oid, 'pg_class'),
    'kind', case when relkind in ('v', 'm') then 'view' else 'table' end)
  from pg_class c join pg_namespace n on n.oid = relnamespace
  where nspname = any ($1::name[]) and relkind in ${KINDS_WITH_ROWS}
    and (not relispartition or relname = any ($2::name[]))
    and has_schema_privilege(n.oid, 'usage') and has_any_column_privilege(c.oid, 'select')
  order by nspname, relname`;

const COLUMNS = `
  select jsonb_build_object(
    'table', attrelid::int8, 'name', attname, 'type', format_type(atttypid, atttypmod), 'nullable', not attnotnull,
    'comment', col_description(attrelid, attnum),
    'isKey', exists (select from pg_constraint where conrelid = attrelid and contype = 'p' and attnum = any (conkey)),
    'values', (select (array_agg(enumlabel order by enumsortorder))[:${MAX_ENUM_VALUES}]
      from pg_type t join pg_enum on enumtypid in (t.oid, typelem, typbasetype) where t.oid = atttypid),
    'references', (
      select jsonb_agg(jsonb_build_object('schema', nspname, 'name', relname, 'column', target.attname))
      from pg_constraint
      join pg_class c on c.oid = confrelid and not relispartition
      join pg_namespace n on n.oid = relnamespace
      join pg_attribute target on target.attrelid = c.oid and target.attnum = confkey[array_position(conkey, a.attnum)]
      where conrelid = a.attrelid and contype = 'f'))
  from pg_attribute a
  where attrelid = any ($1::oid[]) and attnum > 0 and not attisdropped and has_column_privilege(attrelid, attnum, 'select')
  order by array_position($1::oid[], attrelid), attnum`;

/** Lists the tables that a user may read, or the columns of those in `wanted`. No other table is named. */
export async function describe(source: Source, wanted: string, rights: Rights): Promise<Rows> {
  const inSchemas = await source.catalog<Table>(TABLES, [rights.schemas, rights.tableNames]);
  const tables = inSchemas.filter((table) => rights.mayRead(table));
  if (wanted === "*") {
    const rows = tables.slice(0, MAX_TABLES_LISTED).map((table) => [written(table), table.kind, table.comment]);
    return { columns: ["table", "kind", "comment"], rows, truncated: rows.length < tables.length };
  }

  const chosen = [...new Set((wanted.match(BETWEEN_COMMAS) ?? [wanted]).flatMap((text) => matching(tables, text)))];
  const names = new Map(chosen.slice(0, MAX_TABLES_DESCRIBED).map((table) => [table.id, written(table)]));
  const columns = await source.catalog<Column>(COLUMNS, [[...names.keys()]]);
  return {
    columns: ["table", "column", "type", "nullable", "notes"],
    rows: columns.map((column): Json[] => {
      const { table, type, nullable } = column;
      return [names.get(table) as string, written(column), type, nullable, notesOn(column, rights)];
    }),
    truncated: names.size < chosen.length,
  };
}

function matching(tables: Table[], text: string): Table[] {
  const { schema, name } = parseName(text) ?? { name: text };
  const same = (one: string, other = one) => one.toLowerCase() === other.toLowerCase();
  const found = tables.filter((table) => same(table.schema, schema) && (name === "*" || same(table.name, name)));
  if (found.length === 0) throw noSuchTable({ schema, name });
  return found;
}

function notesOn({ isKey, references, values, comment }: Column, rights: Rights): string {
  const targets = (references ?? []).filter((table) => rights.mayRead(table));
  return [
    isKey && "primary key",
    ...targets.map((table) => `references ${written(table)} (${written({ name: table.column })})`),
    values && `one of ${JSON.stringify(values)}`,
    comment,
  ]
    .filter(Boolean)
    .join("; ");
}
