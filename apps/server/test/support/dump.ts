/** Every row of every table that the server has, as text. Bytes are given as Latin-1. */
export async function dumpDatabase(store) {
  const TABLES = `
    select n.nspname as schema, quote_ident(n.nspname) || '."' || c.relname || '"' as path
    from pg_class c join pg_namespace n on n.oid = c.relnamespace
    where c.relkind = 'r' and n.nspname not in ('pg_catalog', 'information_schema')`;
  const lines = [];
  for (const { schema, path } of await store.db.backend.query(TABLES)) {
    const tenant = await store.tenants.find(schema);
    const read = (connection) => connection.query(`select t::text as row from ${path} t`);
    const rows = await (tenant
      ? store.db.inTenant(tenant, ({ connection }) => read(connection))
      : read(store.db.backend));
    for (const { row } of rows) {
      lines.push(`${path} ${row.replace(/\\x([0-9a-f]+)/g, (_, hex) => Buffer.from(hex, "hex").toString("latin1"))}`);
    }
  }
  return lines;
}

/** The tables that have `text` in some row. */
export async function tablesWith(store, text) {
  const lines = (await dumpDatabase(store)).filter((line) => line.toLowerCase().includes(text.toLowerCase()));
  return [...new Set(lines.map((line) => /\."(.*?)"/.exec(line)[1]))].sort();
}

/** The names of the tenant's tables in which some row has this text. */
export async function tenantTablesWith(tenant, text) {
  const tables = await tenant.sql("select tablename from pg_tables where schemaname = current_schema()");
  const found = [];
  for (const { tablename } of tables) {
    const rows = await tenant.sql(`select from ${tablename} r where position($1 in r::text) > 0`, [text]);
    if (rows.length > 0) found.push(tablename);
  }
  return found.sort();
}
