import { invalidField, type Transfer } from "@arreio/runtime";

const DATA_URL = /^data:([^;,]*)(?:;[^;,]*){0,5};base64,/;
/** Node's decoder would pass over these, and give other bytes than were meant. */
const NOT_BASE64 = /[^\w+/=\s-]/;

/** A file at any other address is never fetched. */
export function inlineFile(url: string | undefined, name: string | undefined, path: string): Transfer {
  const [head, type = ""] = DATA_URL.exec(url ?? "") ?? [];
  if (!url || !head) throw invalidField(path, "must carry its file inline, as a data URL in base64");
  const encoded = url.slice(head.length);
  if (NOT_BASE64.test(encoded)) throw invalidField(path, "is not valid base64");
  return { name: name ?? "file", type, content: Buffer.from(encoded, "base64") };
}

/** Of a message whose content is text, or a list of parts. */
export function textIn({ content }: { content?: string | { text?: string | null }[] | null }): string {
  return typeof content === "string" ? content : (content ?? []).flatMap(({ text }) => text ?? []).join("\n\n");
}
