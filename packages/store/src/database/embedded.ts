import { existsSync } from "node:fs";
import { mkdir, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate } from "node:timers/promises";
import type { PGlite, Transaction } from "@electric-sql/pglite";
import { fromPglite } from "pg-boss";
import { type Backend, type Connection, StartupError, tracked } from "./backend.ts";
import { lockFolder } from "./folder-lock.ts";
import { INSTALL_PGVECTOR } from "./pgvector.ts";

/** PGlite signs in as a superuser, who could read every tenant. This role has only what a real server's needs. */
const CREATE_SERVER_ROLE = "create role arreio createrole; grant all on database postgres to arreio";

export async function openEmbedded(dataDir: string): Promise<Backend> {
  await mkdir(dataDir, { recursive: true, mode: 0o700 }).catch((error) => {
    throw new StartupError(`Cannot use the data folder ${dataDir}: ${error.message}`);
  });
  // Two processes can open one PGlite folder, and then silently lose each other's writes.
  const unlock = await lockFolder(dataDir);
  const { PGlite } = await import("@electric-sql/pglite");
  const { vector } = await import("@electric-sql/pglite-pgvector");

  const folder = join(dataDir, "postgres");
  if (!existsSync(folder)) {
    // Made aside and then moved, so that a first start that is cut short leaves nothing half made.
    const draft = `${folder}.new`;
    await rm(draft, { recursive: true, force: true });
    const fresh = await PGlite.create(draft);
    await fresh.exec(CREATE_SERVER_ROLE);
    await fresh.close();
    await rename(draft, folder);
  }
  const database = await PGlite.create(folder, { extensions: { vector } });
  await database.exec(INSTALL_PGVECTOR);
  await database.exec("set session authorization arreio");

  return {
    exclusive: true,
    query: (text, params, rowMode) => send(database, text, params, rowMode),
    urgent: (text, params, rowMode) => send(database, text, params, rowMode),
    async transaction(setup, work) {
      // PGlite never yields to the event loop, so a busy run would otherwise keep timers and sockets waiting.
      await setImmediate();
      return database.transaction(async (transaction) => {
        let last: Promise<unknown> = Promise.resolve();
        const connection = tracked((text, params, rowMode) => {
          const rows = last.then(() => send(transaction, text, params, rowMode));
          last = rows;
          return rows;
        });
        if (setup.length > 0) connection.query(setup.join("; "));
        return work(connection).finally(connection.end);
      });
    },
    async listen(channel, heard) {
      await database.listen(channel, heard);
    },
    bossOptions: { db: fromPglite(database), backend: "pglite" },
    async close() {
      await database.close();
      await unlock();
    },
  };
}

async function send(target: PGlite | Transaction, ...[text, params, rowMode]: Parameters<Connection["query"]>) {
  const result = params ? await target.query(text, params, { rowMode }) : (await target.exec(text)).at(-1);
  return result?.rows ?? [];
}
