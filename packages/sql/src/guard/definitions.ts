import type { Name } from "../names.ts";
import type { Mentions } from "../parser/mentions.ts";
import type { Source } from "../source/source.ts";

/** Something on the search path that a name in a query could mean. */
export type Definition = Required<Name> &
  (
    | { kind: "table"; hasRows: boolean }
    | { kind: "type"; isTable: boolean }
    | { kind: "function"; inExtension: boolean; isUnary: boolean; isImmutable: boolean }
    | { kind: "operator"; inExtension: boolean; calls: Required<Name> }
  );

/** Tables, partitioned and foreign tables, views and materialized views. */
export const KINDS_WITH_ROWS = "('r', 'p', 'f', 'v', 'm')";

const inExtension = (catalog: string, row: string) =>
  `exists (select from pg_depend where classid = '${catalog}'::regclass and objid = ${row}.oid and deptype = 'e')`;

const DEFINITIONS = `
  select jsonb_build_object('schema', nspname) || found
  from (
    select relnamespace, jsonb_build_object('kind', 'table', 'name', relname, 'hasRows', relkind in ${KINDS_WITH_ROWS})
    from pg_class where relname = any ($1::name[])
    union all
    select typnamespace, jsonb_build_object('kind', 'type', 'name', typname, 'isTable', relkind <> 'c' is true)
    from pg_type left join pg_class c on c.oid = typrelid where typname = any ($2::name[])
    union all
    select pronamespace, jsonb_build_object(
      'kind', 'function', 'name', proname, 'inExtension', ${inExtension("pg_proc", "p")},
      'isImmutable', provolatile = 'i',
      'isUnary', pronargs >= 1 and pronargs - pronargdefaults <= 1 and proargtypes[0] <> 'internal'::regtype::oid)
    from pg_proc p where proname = any ($3::name[])
    union all
    select oprnamespace, jsonb_build_object(
      'kind', 'operator', 'name', oprname, 'inExtension', ${inExtension("pg_operator", "o")},
      'calls', jsonb_build_object('schema', nspname, 'name', proname))
    from pg_operator o join pg_proc p on p.oid = oprcode::oid join pg_namespace n on n.oid = pronamespace
    where oprname = any ($4::name[]) and oprnamespace <> 'pg_catalog'::regnamespace::oid
  ) as definitions (namespace, found)
  join pg_namespace n on n.oid = namespace
  where nspname = any (current_schemas(true))
  order by array_position(current_schemas(true), nspname)`;

/** In the order in which Postgres searches. Its own operators are left out, since all of them are allowed. */
export function definitionsOf(source: Source, { tables, types, functions, operators, fields }: Mentions) {
  const params = [tables, [...types, ...fields], [...functions, ...fields], operators];
  return source.catalog<Definition>(
    DEFINITIONS,
    params.map((names) => names.map(({ name }) => name)),
  );
}
