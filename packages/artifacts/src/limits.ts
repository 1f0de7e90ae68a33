import { durationMs, type Json } from "@arreio/core";

export const MEGABYTE = 1024 * 1024;

export const MAX_TITLE_CHARS = 200;
export const MAX_HTML_CHARS = 200_000;
export const MAX_QUERIES = 20;
export const MAX_PARAMETERS = 20;
/** Of the queries as they are declared, which every list carries. */
export const MAX_DECLARED_CHARS = 64_000;
export const MAX_SNAPSHOT_BYTES = 2 * MEGABYTE;
export const MAX_ARTIFACTS_PER_USER = 1_000;
export const MAX_BYTES_PER_USER = 100 * MEGABYTE;
/** Outlasts the usual wait for an approval that the page may be the grounds for. */
export const SNAPSHOT_LINK_MS = durationMs("7d");
export const MAX_REPORTED_FAULTS = 10;
const MAX_ERROR_CHARS = 2_000;

/** What a tool said when it failed. */
export function errorText(result: Json): string {
  return (typeof result === "string" ? result : JSON.stringify(result)).slice(0, MAX_ERROR_CHARS);
}
