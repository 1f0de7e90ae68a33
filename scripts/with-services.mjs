#!/usr/bin/env node
// Runs a command with a throw-away Postgres and Redis, named by TEST_DATABASE_URL and TEST_REDIS_URL.
// With --pooled, Postgres is reached through PgBouncer in transaction mode, and TEST_POOLED says so.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const isPooled = process.argv[2] === "--pooled";
const [command, ...args] = process.argv.slice(isPooled ? 3 : 2);
if (!command) {
  console.error("Usage: node scripts/with-services.mjs [--pooled] COMMAND...");
  process.exit(2);
}

// Node 20 cannot import TypeScript.
const { outputFiles } = await build({
  entryPoints: [fileURLToPath(new URL("../apps/bench/src/services/index.ts", import.meta.url))],
  bundle: true,
  platform: "node",
  format: "esm",
  write: false,
});
const { startPgBouncer, startPostgres, startRedis } = await import(
  `data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`
);

// A signal goes to the command, and its end stops the services.
let child;
let interruption;
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => {
    interruption = signal;
    child?.kill(signal);
  });
}

const services = [];
try {
  services.push(await startPostgres());
  if (isPooled) services.push(await startPgBouncer(services[0]));
  services.push(await startRedis());
  const [TEST_DATABASE_URL, TEST_REDIS_URL] = services.slice(-2).map(({ url }) => url);
  const env = { ...process.env, TEST_DATABASE_URL, TEST_REDIS_URL, TEST_POOLED: isPooled ? "1" : "" };
  if (!interruption) child = spawn(command, args, { env, stdio: "inherit" });
  const [code, signal] = child ? await once(child, "exit") : [null, interruption];
  process.exitCode = code ?? 128 + constants.signals[signal];
} catch (error) {
  console.error(error.message);
  process.exitCode = 1;
} finally {
  await Promise.all(services.map((service) => service.stop()));
}
