import { MAX_FILE_BYTES } from "@arreio/contract";
import { HttpError, readUpTo, type Transfer } from "@arreio/runtime";
import { z } from "zod";
import { TOO_LARGE } from "../vendor.ts";
import { accessOf, call, type SlackLink } from "./api.ts";
import { file as fileSchema } from "./events.ts";
import type { SlackFile } from "./shapes.ts";

const info = z.object({ file: fileSchema });

type Downloaded = Transfer | { error: string; passing?: boolean };

export async function download(shared: SlackFile, link: SlackLink): Promise<Downloaded> {
  if (shared.url_private_download) return fetchFile(shared, link);
  // In a channel that is shared with another company, an event has only the file's id.
  const answer = await call(link, "files.info", { file: shared.id }, info);
  if (answer.type === "ok") return fetchFile(answer.value.file, link);
  return { error: answer.failure.reason, passing: answer.failure.kind === "passing" };
}

async function fetchFile(file: SlackFile, link: SlackLink): Promise<Downloaded> {
  const access = accessOf(link);
  if (typeof access === "string") return { error: access };
  const url = URL.parse(file.url_private_download ?? "");
  if (!url || !isSlacks(url, access.api)) return { error: "It is not stored in Slack." };
  if ((file.size ?? 0) > MAX_FILE_BYTES) return TOO_LARGE;

  try {
    const request = { url, method: "GET", headers: access.headers, signal: link.signal, followRedirects: true };
    const { status, headers, body } = await link.http.request(request);
    const content = await readUpTo(body, MAX_FILE_BYTES);
    if (status !== 200) return { error: `Slack answered ${status}.`, passing: status === 429 || status >= 500 };
    if (!content) return TOO_LARGE;

    const type = file.mimetype ?? "application/octet-stream";
    const isPage = String(headers["content-type"]).startsWith("text/html");
    if (isPage && !(type === "text/html" && content.length === file.size)) {
      return { error: "Slack sent its sign-in page in place of the file. The app may lack the scope files:read." };
    }
    return { name: file.name || file.id, type, content };
  } catch (error) {
    const refused = error instanceof HttpError && (error.kind === "forbidden" || error.kind === "refused");
    return refused ? { error: error.message } : { error: "The download from Slack broke off.", passing: true };
  }
}

/** The token goes with the request, so only to the API's host and those under it, such as files.slack.com. */
export function isSlacks(url: URL, api: URL): boolean {
  return url.protocol === api.protocol && `.${url.host}`.endsWith(`.${api.host}`);
}
