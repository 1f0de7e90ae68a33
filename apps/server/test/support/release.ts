// A tenant's rows as a release wrote them, and the way back into a database of that release's shape.
import { cp, mkdir, mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { digest } from "@arreio/core";
import { openStore } from "@arreio/store";
import { createLog } from "../../src/log.ts";
import { ROOT } from "../../src/root.ts";
import { readStorageSettings } from "../../src/settings.ts";

const MIGRATIONS = join(ROOT, "migrations");
/** In the order in which they were made, which is one that their foreign keys allow. */
const TABLES = `
  select relname as name from pg_class
  where relnamespace = current_schema()::regnamespace and relkind = 'r' order by oid`;
const RESET_IDENTITIES = `
  select format('select setval(pg_get_serial_sequence(%1$L, %2$L), max(%2$I)) from %1$I', table_name, column_name) as sql
  from information_schema.columns where table_schema = current_schema() and is_identity = 'YES'`;

/** Each migration's digest, by its path. */
export async function migrationDigests() {
  const files = (await readdir(MIGRATIONS, { recursive: true })).filter((file) => file.endsWith(".sql")).sort();
  const read = async (file) => (await readFile(join(MIGRATIONS, file), "utf8")).replaceAll("\r\n", "\n");
  return Object.fromEntries(
    await Promise.all(files.map(async (file) => [file.replace("\\", "/"), digest(await read(file))])),
  );
}

export async function rowsOf({ sql }) {
  const tables = {};
  for (const { name } of await sql(TABLES)) {
    tables[name] = (await sql(`select t::text as row from "${name}" t`)).map(({ row }) => row);
  }
  return tables;
}

/** Makes the tenant with the release's migrations alone. `edit` changes each row's text. */
export async function restore(env, { id, vars, migrations, tables, recordedAt }, edit) {
  const migrationsDir = await mkdtemp(join(tmpdir(), "arreio-migrations-"));
  await mkdir(join(migrationsDir, "tenant"));
  await cp(join(MIGRATIONS, "control"), join(migrationsDir, "control"), { recursive: true });
  for (const file of Object.keys(migrations)) await cp(join(MIGRATIONS, file), join(migrationsDir, file));
  const store = await openStore({ ...readStorageSettings(env), migrationsDir, works: false, log: createLog("silent") });
  try {
    await store.tenants.create(
      { id, vars: JSON.parse(edit(JSON.stringify(vars))) },
      { id: crypto.randomUUID(), hash: id },
    );
    await store.db.inTenant(await store.tenants.find(id), async ({ connection }) => {
      await connection.query(`truncate ${Object.keys(tables).map((name) => `"${name}"`)}`);
      for (const [name, rows] of Object.entries(tables)) {
        const insert = `insert into "${name}" overriding system value select ($1::text::"${name}").*`;
        for (const row of rows) await connection.query(insert, [edit(later(row, Date.now() - recordedAt))]);
      }
      for (const { sql } of await connection.query(RESET_IDENTITIES)) await connection.query(sql);
    });
  } finally {
    await store.close();
    await rm(migrationsDir, { recursive: true });
  }
}

/** Moves the journal's deadlines on, so that what waited then still waits. */
function later(row, ms) {
  return row.replace(/(?<="":)\d{13}\b/g, (time) => Number(time) + ms);
}
