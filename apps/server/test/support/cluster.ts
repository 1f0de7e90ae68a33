import { execFile, execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { chown, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { startTarget } from "@arreio/testkit";
import { onTestFinished } from "vitest";

/** Postgres refuses to run as root. */
const OWNER = process.getuid?.() === 0 ? { uid: 65_534, gid: 65_534 } : undefined;
const run = promisify(execFile);

/** A cluster as `initdb` leaves it, until the test ends. Unlike the suite's own, it has a superuser to connect as. */
export async function startCluster() {
  const bin = execFileSync("pg_config", ["--bindir"], { encoding: "utf8" }).trim();
  const folder = await mkdtemp(join(tmpdir(), "arreio-cluster-"));
  if (OWNER) await chown(folder, OWNER.uid, OWNER.gid);
  const placeholder = await startTarget();
  const { port } = new URL(placeholder.url);
  const env = {
    PATH: `${bin}:${process.env.PATH}`,
    PGDATA: join(folder, "data"),
    ...{ PGHOST: "127.0.0.1", PGPORT: port, PGUSER: "postgres", PGPASSWORD: randomUUID() },
  };
  const asOwner = (name, ...args) => run(join(bin, name), args, { ...OWNER, cwd: folder, env });
  onTestFinished(async () => {
    await asOwner("pg_ctl", "stop", "--mode=immediate").finally(() => rm(folder, { recursive: true }));
  });

  await writeFile(join(folder, "password"), env.PGPASSWORD);
  await asOwner("initdb", "-U", "postgres", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-sync");
  await placeholder.close();
  const settings = "-c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off";
  await asOwner("pg_ctl", "start", "--log=log", `--options=${settings}`);
  return {
    address: `127.0.0.1:${port}`,
    /** Runs shell commands with the `PG…` variables of the superuser, and fails if any does. */
    shell: (commands, cwd = folder) => run("bash", ["-e", "-o", "pipefail", "-c", commands], { cwd, env }),
  };
}
