import { chown, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Daemon, freePort, type Service, UNPRIVILEGED } from "./daemon.ts";

/** Fewer than a server opens, so that its connections really share backends. */
const POOL_SIZE = 8;
/** Each test file has a database, and so a pool, of its own. */
const IDLE_SECONDS = 5;

/** A throw-away PgBouncer in transaction mode, before every database of this Postgres. */
export async function startPgBouncer(postgres: Service): Promise<Service> {
  const url = new URL(postgres.url);
  const port = await freePort();
  const cwd = await mkdtemp(join(tmpdir(), "arreio-pgbouncer-"));
  if (UNPRIVILEGED) await chown(cwd, UNPRIVILEGED.uid, UNPRIVILEGED.gid);
  await writeFile(join(cwd, "users"), `"${url.username}" "${url.password}"\n`);
  const settings = [
    "[databases]",
    `* = host=${url.hostname} port=${url.port}`,
    "[pgbouncer]",
    "pool_mode = transaction",
    "listen_addr = 127.0.0.1",
    `listen_port = ${port}`,
    "unix_socket_dir =",
    "auth_type = scram-sha-256",
    "auth_file = users",
    "max_client_conn = 500",
    `default_pool_size = ${POOL_SIZE}`,
    `server_idle_timeout = ${IDLE_SECONDS}`,
    "server_round_robin = 1",
  ];
  await writeFile(join(cwd, "pgbouncer.ini"), `${settings.join("\n")}\n`);
  const env = { PATH: `${process.env.PATH}:/usr/sbin` };
  const daemon = new Daemon("pgbouncer", ["pgbouncer.ini"], {
    ...UNPRIVILEGED,
    cwd,
    env,
    ready: /process up/,
    stopSignal: "SIGTERM",
  });
  url.port = `${port}`;
  return daemon.serve(url.href, () => rm(cwd, { recursive: true, force: true }));
}
