import type { Name } from "../names.ts";
import type { Mentions } from "../parser/mentions.ts";
import type { Source } from "../source/source.ts";

/** Something that a name in a query could mean. */
export type Definition = Required<Name> &
  (
    | { kind: "table"; hasRows: boolean }
    | { kind: "type"; inExtension: boolean; isTable: boolean; isComposite: boolean; usedBy: Required<Name>[] }
    | { kind: "function"; inExtension: boolean; isUnary: boolean; takesRow: boolean; isImmutable: boolean }
    | { kind: "operator"; inExtension: boolean; calls: Required<Name> }
  );

/** Tables, partitioned and foreign tables, views and materialized views. */
export const KINDS_WITH_ROWS = "('r', 'p', 'f', 'v', 'm')";

const inExtension = (catalog: string, row: string) =>
  `exists (select from pg_depend where classid = '${catalog}'::regclass and objid = ${row}.oid and deptype = 'e')`;

/** The tables in the user's schemas with a column of the type `t`, of its array, or of a domain over it. */
const USED_BY = `array(
  select distinct jsonb_build_object('schema', nspname, 'name', relname)
  from pg_depend join pg_class owner on owner.oid = objid join pg_namespace n on n.oid = relnamespace
  where classid = 'pg_class'::regclass and objsubid > 0 and refclassid = 'pg_type'::regclass and nspname = any ($6::name[])
    and refobjid = any (array[t.oid, t.typarray] || array(select oid from pg_type where typbasetype = t.oid)))`;

/** Whether the first argument of the function `p` could be a row: as it is, as a domain over one, or by a cast. */
const TAKES_ROW = `exists (
  select from pg_type taken where taken.oid in (proargtypes[0], provariadic) and (typtype in ('c', 'd', 'p') or exists (
    select from pg_cast join pg_type given on given.oid = castsource
    where casttarget = taken.oid and castcontext = 'i' and given.typtype in ('c', 'p'))))`;

const DEFINITIONS = `
  select jsonb_build_object('schema', nspname) || found
  from (
    select relnamespace, jsonb_build_object('kind', 'table', 'name', relname, 'hasRows', relkind in ${KINDS_WITH_ROWS})
    from pg_class where relname = any ($1::name[])
    union all
    select typnamespace, jsonb_build_object(
      'kind', 'type', 'name', typname, 'inExtension', ${inExtension("pg_type", "t")},
      'isTable', relkind <> 'c' is true, 'isComposite', relkind is not null,
      'usedBy', case when typnamespace = 'pg_catalog'::regnamespace::oid then '{}' else ${USED_BY} end)
    from pg_type t left join pg_class c on c.oid = typrelid where typname = any ($2::name[])
    union all
    select pronamespace, jsonb_build_object(
      'kind', 'function', 'name', proname, 'inExtension', ${inExtension("pg_proc", "p")},
      'isImmutable', provolatile = 'i', 'takesRow', ${TAKES_ROW},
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
  where nspname = any (current_schemas(true)) or (found ->> 'kind' = 'type' and nspname = any ($5::name[]))
  order by array_position(current_schemas(true), nspname)`;

/** In the order in which Postgres searches. Its own operators are left out, since all of them are allowed. */
export function definitionsOf(source: Source, mentions: Mentions, schemas: string[]) {
  const { tables, types, functions, operators, fields } = mentions;
  const casts = fields.filter(({ ofRow }) => !ofRow);
  const wanted = [tables, [...types, ...casts], [...functions, ...fields], operators];
  return source.catalog<Definition>(DEFINITIONS, [
    ...wanted.map((names) => names.map(({ name }) => name)),
    types.flatMap(({ schema }) => schema ?? []),
    schemas,
  ]);
}
