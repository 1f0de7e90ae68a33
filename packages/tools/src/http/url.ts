import type { ToolCall } from "@arreio/runtime";
import { encode, subject } from "./pairs.ts";
import { isScalar } from "./schema.ts";
import { PLACEHOLDER, type Template, variableOf } from "./template.ts";

const HOST_PART = /^[\p{L}\p{N}_.:-]+$/u;
const BASE_ADDRESS = /^https?:\/\/[^/?#\\\s][^?#\\\s]*$/i;
/** Empty, `.` or `..`, or dots before something at which a server stops reading, as Tomcat does in `..;x`. */
const NO_STEP = /^\.{0,2}$|^\.{1,2}\s*[;?#]/;

type Call = Pick<ToolCall, "input" | "vars">;

/** Throws, in words for the model, when a value cannot stand in its place. No message quotes a value. */
export function buildUrl(call: Call, { base, path, query }: Template, parameters: string[]): URL {
  const segments = path.split("/").map((segment) => fillSegment(call, segment));
  const pairs = [
    query.replace(PLACEHOLDER, (_match, name: string) => encode(name, textOf(call, name))),
    ...parameters,
  ].filter(Boolean);

  const url = URL.parse(fillBase(call, base, path) + segments.join("/"));
  if (!url) throw new Error(`The tenant's variables do not make ${base} a valid address.`);
  url.search = pairs.length > 0 ? `?${pairs.join("&")}` : "";
  return url;
}

function fillBase(call: Call, base: string, path: string): string {
  return base.replace(PLACEHOLDER, (match, name: string) => {
    const text = textOf(call, name);
    if (match !== base) {
      if (HOST_PART.test(text)) return text;
      throw new Error(`${subject(name)} cannot be part of a host.`);
    }
    if (BASE_ADDRESS.test(text)) return path && text.endsWith("/") ? text.slice(0, -1) : text;
    throw new Error(`${subject(name)} must be an http or https address with no query.`);
  });
}

function fillSegment(call: Call, segment: string): string {
  const names: string[] = [];
  const refusal = (name: string) =>
    new Error(
      `${subject(name)} is part of a path: it cannot be empty, "." or "..", or have such a part between slashes.`,
    );

  const filled = segment.replace(PLACEHOLDER, (_match, name: string) => {
    const text = textOf(call, name);
    if (text === "") throw refusal(name);
    if (/\p{Cc}/u.test(text)) throw new Error(`${subject(name)} cannot hold a control character.`);
    names.push(name);
    return encode(name, text);
  });
  // The whole segment is judged, since harmless parts can add up: ".{a}" with "." is "..".
  if (names[0] !== undefined && movesPath(filled)) throw refusal(names[0]);
  return filled;
}

/** Reads a segment as the laxest chain of proxies and servers would: decoded again and again, and then split. */
function movesPath(segment: string): boolean {
  const decoded = segment.replace(/%(?:25)*([0-7][0-9a-f])/gi, (_match, hex: string) =>
    String.fromCharCode(Number.parseInt(hex, 16)),
  );
  return decoded.split(/[/\\]/).some((part) => NO_STEP.test(part.trim()));
}

function textOf({ input, vars }: Call, name: string): string {
  const variable = variableOf(name);
  const [values, key] = variable === undefined ? [input, name] : [vars, variable];
  const value = Object.hasOwn(values, key) ? values[key] : null;
  if (isScalar(value)) return `${value}`;
  throw new Error(`${subject(name)} ${value === null ? "has no value" : "must be a string, a number or a boolean"}.`);
}
