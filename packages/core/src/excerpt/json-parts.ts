import { MAX_JSON_DEPTH, parseJson } from "../json.ts";
import { divide, type Field, type Layout, leftOut, type Part, part } from "./parts.ts";
import { textLayout } from "./text-parts.ts";

/** An object with more entries is a map, in which being small does not make an entry part of the envelope. */
const MAX_RECORD_FIELDS = 100;
/** How many times a JSON string may itself hold JSON. Each time, the text is read again. */
const MAX_NESTED_DOCUMENTS = 2;
const STRING = String.raw`"[^"\\]*(?:\\.[^"\\]*)*"`;
const STRING_OR_SPACE = new RegExp(`${STRING}|\\s+`, "g");
const TOKEN = new RegExp(`${STRING}:?|[^,[\\]{}"]+|[{}]`, "g");

/** Divides a text as JSON, as one JSON value a line, or else as text. */
export function layoutOf(text: string, room: number, documents = MAX_NESTED_DOCUMENTS): Layout {
  const trimmed = text.trim();
  if (documents === 0 || !/^[[{]/.test(trimmed)) return textLayout(text, room);
  if (isJson(trimmed)) return jsonLayout(compact(trimmed), room, documents);
  const lines = trimmed.split("\n").filter((line) => line.trim() !== "");
  if (!lines.every(isJson)) return textLayout(text, room);
  return { ...jsonLayout(compact(`[${lines.join()}]`), room, documents), open: "", separator: "\n", close: "" };
}

function isJson(text: string): boolean {
  return parseJson(text) !== undefined;
}

/** Drops white space, and spells out `\u` escapes so that their words can be found. */
function compact(json: string): string {
  return json.replace(STRING_OR_SPACE, (token) =>
    token[0] !== '"' ? "" : token.includes("\\u") ? JSON.stringify(JSON.parse(token)) : token,
  );
}

/** Divides a compact array or object. Parts are slices of its text, so no number is rounded and no key is special. */
export function jsonLayout(json: string, room: number, documents = MAX_NESTED_DOCUMENTS): Layout {
  const ends = endsOf(json);
  const wholeBytes = Math.max(120, room / 4);

  function container(start: number, depth: number): Layout {
    const isObject = json[start] === "{";
    const parts: Part[] = [];
    for (let at = start + 1; at < (ends[start] ?? 0) - 1; ) {
      const valueAt = isObject ? (ends[at] ?? 0) + 1 : at;
      let end = ends[valueAt] || valueAt;
      while (!",]}".includes(json[end] ?? ",")) end++;
      parts.push(entry(at, valueAt, end, depth));
      at = end + 1;
    }
    const items = (count: number) => `"${leftOut(count, "item")}"`;
    // Of rows that are arrays, the first is often the header.
    const header = json.startsWith('[["', start) ? envelope(parts.slice(0, 1), wholeBytes) : [];
    if (!isObject) return { parts, lead: header, open: "[", separator: ",", close: "]", gap: items };
    const gap = (count: number, index: number) => `"…${index}":"${leftOut(count, "key")}"`;
    return { parts, lead: envelope(parts, wholeBytes), open: "{", separator: ",", close: "}", gap };
  }

  function entry(start: number, valueAt: number, end: number, depth: number): Part {
    const text = json.slice(start, end);
    const small = text.length <= wholeBytes && Buffer.byteLength(text) <= wholeBytes;
    if (small || !ends[valueAt] || depth === MAX_JSON_DEPTH) return part(text, entryFields);
    const key = json.slice(start, valueAt);
    const layout = json[valueAt] === '"' ? quoted(JSON.parse(json.slice(valueAt, end))) : container(valueAt, depth + 1);
    const lead = layout.lead.map((each) => each.text).join();
    return divide(part(`${key}{${lead}}`, entryFields), { ...layout, open: key + layout.open });
  }

  function quoted(text: string): Layout {
    const inner = layoutOf(text, room, documents - 1);
    return { ...inner, open: `"${inner.open}`, close: `${inner.close}"`, quoted: true };
  }

  return container(0, 1);
}

/** For the offset of each string, array and object, the offset after its end. */
function endsOf(json: string): Uint32Array {
  const ends = new Uint32Array(json.length);
  const opened: number[] = [];
  for (let at = 0; at < json.length; at++) {
    const char = json[at];
    if (char === "[" || char === "{") opened.push(at);
    else if (char === "]" || char === "}") ends[opened.pop() ?? 0] = at + 1;
    else if (char === '"') {
      const start = at++;
      while (json[at] !== '"') at += json[at] === "\\" ? 2 : 1;
      ends[start] = at + 1;
    }
  }
  return ends;
}

/** A record's smallest fields, up to `bytes` in all. */
function envelope(entries: Part[], bytes: number): Part[] {
  if (entries.length > MAX_RECORD_FIELDS) return [];
  const smallestFirst = entries.filter(({ layout }) => !layout).sort((a, b) => a.text.length - b.text.length);
  let used = 0;
  return smallestFirst.filter(({ text }) => {
    used += Buffer.byteLength(text);
    return used <= bytes;
  });
}

/** The scalars in an entry, named by key or by position. The entry's own key is no name: in a map it is an id. */
function entryFields(text: string): Field[] {
  const tokens = text.match(TOKEN) ?? [];
  const fields: Field[] = [];
  let outer = "";
  let key = "";
  let position = 0;
  if (tokens[0]?.endsWith(":")) tokens.shift();
  for (const token of tokens) {
    if (token === "{") outer = key;
    else if (token === "}") outer = "";
    else if (token.endsWith(":")) key = token;
    else fields.push([key ? outer + key : `${position++}`, token]);
  }
  return fields;
}
