export type { Service } from "./daemon.ts";
export { startPgBouncer } from "./pgbouncer.ts";
export { startPostgres } from "./postgres.ts";
export { startRedis } from "./redis.ts";
