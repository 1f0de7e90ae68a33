import { isUtf8 } from "node:buffer";
import { type Json, parseExactJson } from "@arreio/core";
import { type HttpResponse, readUpTo } from "@arreio/runtime";
import iconv from "iconv-lite";

const MAX_RESPONSE_MB = 5;
export const MAX_RESPONSE_BYTES = MAX_RESPONSE_MB * 1024 * 1024;
const JSON_TYPE = /^[^;]*[/+]json\s*(;|$)/i;
const TEXT_TYPE = /^text\/|^[^;]*[/+](json|xml)\s*(;|$)/i;
const CHARSET = /;\s*charset="?([\w-]+)/i;

/** An empty body has no `content`. `fault` completes "The response's body…". */
export type Body = { content?: Json; fault?: string };

export async function readBody({ headers, body }: HttpResponse): Promise<Body> {
  let bytes: Buffer | undefined;
  try {
    bytes = await readUpTo(body, MAX_RESPONSE_BYTES);
  } catch {
    return { fault: "was cut short" };
  }
  if (!bytes) return { fault: `is larger than the limit of ${MAX_RESPONSE_MB} MB` };
  if (bytes.length === 0) return {};

  const type = `${headers["content-type"] ?? ""}`;
  const charset = CHARSET.exec(type)?.[1] ?? "utf-8";
  const isText = TEXT_TYPE.test(type) || (isUtf8(bytes) && !bytes.includes(0));
  if (/gzip|deflate|br|zstd/i.test(`${headers["content-encoding"]}`)) return { fault: "is compressed" };
  if (!isText) return { fault: `is not text (${bytes.length} bytes of ${type || "no stated type"})` };
  if (!iconv.encodingExists(charset)) return { fault: `is in an unknown charset (${charset})` };

  const text = iconv.decode(bytes, charset);
  // Plenty of servers label their JSON as plain text or HTML.
  const json = JSON_TYPE.test(type) || /^\s*[{[]/.test(text) ? parseExactJson(text) : undefined;
  return { content: json === undefined ? text : json };
}
