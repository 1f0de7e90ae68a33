import type { TenantTransaction } from "@arreio/runtime";

// Every statement that needs pgvector. Its names are qualified, so no tenant's search path has to reach it.

export const NO_PGVECTOR = "The database has no pgvector, version 0.8 or later, that tenants may use.";
/** Vectors with more than this are searched without an index. */
const MAX_INDEXED_DIMENSIONS = 4_000;
/** How many candidates a walk of the index keeps. More are slower, and miss fewer. */
const SEARCH_WIDTH = 100;

const FIND = `
  select extnamespace::regnamespace::text as schema from pg_extension
  where extname = 'vector' and string_to_array(extversion, '.')::integer[] >= '{0,8}'
    and has_schema_privilege(extnamespace, 'usage')`;

type Queries = Pick<TenantTransaction, "query">;

export interface Index {
  /** Where pgvector is installed, quoted. */
  schema: string;
  space: number;
  dimensions: number;
}

export async function findPgvector(tx: Queries): Promise<string | undefined> {
  return (await tx.query<{ schema: string }>(FIND))[0]?.schema;
}

export function createIndex(tx: Queries, index: Index): void {
  if (index.dimensions > MAX_INDEXED_DIMENSIONS) return;
  lockVectors(tx);
  tx.query(`
    create index if not exists knowledge_vectors_${index.space} on knowledge_vectors
    using hnsw ((${cast("embedding", index)}) ${index.schema}.halfvec_ip_ops) where space = ${index.space}`);
}

/** For spaces that came with an import. */
export async function indexAll(tx: Queries): Promise<void> {
  const schema = await findPgvector(tx);
  if (!schema) return;
  const ready =
    "select id as space, cardinality(background) as dimensions from knowledge_spaces where background is not null";
  for (const space of await tx.query<Omit<Index, "schema">>(ready)) createIndex(tx, { schema, ...space });
}

export function dropIndex(tx: TenantTransaction, space: number): void {
  lockVectors(tx);
  tx.query(`drop index if exists knowledge_vectors_${space}`);
}

/** The cosine of `vector` with each of the `count` nearest chunks, and with each of `also` that has a vector. */
export async function cosines(tx: TenantTransaction, index: Index, vector: number[], count: number, also: number[]) {
  const distance = `${cast("embedding", index)} operator(${index.schema}.<#>) ${cast("$1::text", index)}`;
  const select = `select chunk, ${distance} as distance from knowledge_vectors where space = ${index.space}`;
  const literal = JSON.stringify(vector);
  // Without statistics the planner would sort the whole space. The scan goes on past entries that were deleted.
  tx.query(
    `select set_config('enable_sort', $1, true), set_config('hnsw.iterative_scan', 'relaxed_order', true),
       set_config('hnsw.ef_search', '${SEARCH_WIDTH}', true)`,
    [index.dimensions > MAX_INDEXED_DIMENSIONS ? "on" : "off"],
  );
  const rows = await tx.query<{ chunk: number; distance: number }>(
    `(${select} order by distance limit $2) union all (${select} and chunk = any($3::integer[]))`,
    [literal, count, also],
  );
  return new Map(rows.map(({ chunk, distance }) => [chunk, -distance]));
}

function cast(value: string, { schema, dimensions }: Index): string {
  return `${value}::${schema}.halfvec(${dimensions})`;
}

/** At once and in full, since raising a lock can deadlock. Searches queue behind the wait, so it is a short one. */
function lockVectors(tx: Queries): void {
  tx.query("set local lock_timeout = '2s'");
  tx.query("lock table knowledge_vectors");
}
