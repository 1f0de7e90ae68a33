import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { chown, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { Daemon, freePort, type Service, UNPRIVILEGED } from "./daemon.ts";

const DEBIAN_VERSIONS = "/usr/lib/postgresql";
const MAX_CONNECTIONS = 300;
const LOCALE = process.platform === "linux" ? "C.UTF-8" : "en_US.UTF-8";
/** On one line, as single-user mode reads it. */
const PGVECTOR_IF_AVAILABLE = `do $$ begin if exists (select from pg_available_extensions where name = 'vector') then ${[
  "create schema extensions",
  "grant usage on schema extensions to public",
  "create extension vector schema extensions",
].join("; ")}; end if; end $$\n`;

/**
 * A throw-away Postgres with fsync on. Its `url` is that of a role with CREATEROLE and CREATEDB, which owns the
 * database and is no superuser. `restart("SIGQUIT")` is a crash. With `countStatements`, that database has
 * `pg_stat_statements`, which slows every statement a little. If this Postgres has pgvector, so do its databases.
 */
export async function startPostgres({ countStatements = false } = {}): Promise<Service> {
  const bin = findBinaries();
  const password = randomUUID();
  const port = await freePort();
  const folder = await mkdtemp(join(tmpdir(), "arreio-postgres-"));
  const remove = () => rm(folder, { recursive: true, force: true });
  const options = { ...UNPRIVILEGED, cwd: folder, env: { PATH: process.env.PATH, PGDATA: join(folder, "data") } };

  try {
    if (UNPRIVILEGED) await chown(folder, UNPRIVILEGED.uid, UNPRIVILEGED.gid);
    const run = (name: string, args: string[], input = "") =>
      execFileSync(join(bin, name), args, { ...options, input, stdio: "pipe" });
    // The superuser gets no password, so nothing can connect as it.
    run("initdb", ["-U", "postgres", "--auth=reject", "--encoding=UTF8", `--locale=${LOCALE}`, "--no-sync"]);
    const asSuperuser = (database: string, lines: string) =>
      run("postgres", ["--single", "-c", "exit_on_error=on", database], lines);
    asSuperuser("template1", PGVECTOR_IF_AVAILABLE);
    asSuperuser(
      "postgres",
      `create role arreio login createrole createdb password '${password}'
       create database arreio owner arreio
      `,
    );
    if (countStatements)
      asSuperuser("arreio", "create extension pg_stat_statements\ngrant pg_read_all_stats to arreio\n");
    await writeFile(join(options.env.PGDATA, "pg_hba.conf"), "host all all 127.0.0.1/32 scram-sha-256\n");
  } catch (error) {
    await remove();
    throw error;
  }

  const settings = [
    "listen_addresses=127.0.0.1",
    `port=${port}`,
    "unix_socket_directories=",
    `max_connections=${MAX_CONNECTIONS}`,
    "fsync=on",
    ...(countStatements ? ["shared_preload_libraries=pg_stat_statements"] : []),
  ];
  const daemon = new Daemon(
    join(bin, "postgres"),
    settings.flatMap((setting) => ["-c", setting]),
    // SIGTERM would wait for every client to leave.
    { ...options, ready: /ready to accept connections/, stopSignal: "SIGINT" },
  );
  return daemon.serve(`postgres://arreio:${password}@127.0.0.1:${port}/arreio`, remove);
}

function findBinaries(): string {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : [];
  const debian = versions.sort((a, b) => Number(b) - Number(a)).map((name) => join(DEBIAN_VERSIONS, name, "bin"));
  const folders = [...(process.env.PATH ?? "").split(delimiter), ...debian];
  const found = folders.find((folder) => ["initdb", "postgres"].every((name) => existsSync(join(folder, name))));
  if (!found) throw new Error(`Postgres is not installed: found no initdb on PATH or under ${DEBIAN_VERSIONS}.`);
  return found;
}
