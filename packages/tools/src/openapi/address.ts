import type { JsonObject } from "@arreio/core";
import { parseTemplate } from "../http/template.ts";
import type { Operation } from "./operations.ts";
import { listOf, type Note, objectOf, quote, type Spec, textOf, Unsupported } from "./spec.ts";

const ABSOLUTE = /^https?:\/\//i;
const BRACED = /\{([^{}]+)\}/g;

export interface Addressing {
  /** The user's. It may hold `{vars.NAME}`. */
  baseUrl?: string;
  /** The tenant's variable that stands in where neither the user nor the spec gives a host. */
  variable: string;
}

/** The base of an operation's URL, with no slash at its end. */
export function baseOf(spec: Spec, operation: Operation, { baseUrl, variable }: Addressing, note: Note): string {
  const server = serverOf(spec, operation).replace(/^\/\//, "https://");
  const isAbsolute = /^[^/]*:\/\//.test(server);
  const path = literal(
    `/${server.replace(/^[^/]*:\/\/[^/]*|^\.(?=\/|$)/, "")}`
      .split("/")
      .filter(Boolean)
      .map((part) => `/${part}`)
      .join(""),
  );
  const isOpen = /[{}]/.test(server);

  if (baseUrl !== undefined) {
    const base = baseUrl.replace(/\/$/, "");
    if (parseTemplate(base)?.path || !path) return base;
    if (!isAbsolute && !isOpen) return base + path;
    note(`--base-url takes the place of the whole of ${quote(server)}, its path included`);
    return base;
  }
  if (ABSOLUTE.test(server) && !isOpen) return literal(server.replace(/\/$/, ""));
  const isWhole = isAbsolute || isOpen || !server.startsWith("/");
  const lack = isWhole && server ? `the server ${quote(server)} is not a whole http address` : "the spec names no host";
  note(`${lack}: set the tenant's variable ${variable}, or import again with --base-url`);
  return `{vars.${variable}}${isWhole ? "" : path}`;
}

function serverOf(spec: Spec, { own, shared }: Operation): string {
  const { host, basePath, schemes, servers } = spec.root;
  if (spec.isSwagger) {
    const offered = listOf(own.schemes ?? schemes);
    const scheme = offered.includes("http") && !offered.includes("https") ? "http" : "https";
    const path = textOf(basePath).replace(/^\/?/, "/");
    return host ? `${scheme}://${textOf(host).replace(ABSOLUTE, "")}${path}` : path;
  }
  const offered = ([own.servers, shared.servers, servers].map(listOf).find(({ length }) => length > 0) ?? []).map(
    (one) => withDefaults(objectOf(one)),
  );
  const [first = ""] = offered;
  const secure = first.replace(/^http:/, "https:");
  return offered.includes(secure) ? secure : first;
}

function withDefaults({ url, variables }: JsonObject): string {
  return textOf(url)
    .trim()
    .replace(BRACED, (match, name: string) => {
      const given = objectOf(objectOf(variables)[name]).default;
      return given === undefined ? match : textOf(given);
    });
}

/** A fragment is never sent. Specs add one to have two operations on the same path. */
function sentPart(path: string): string {
  return (path.split("#")[0] as string).replace(/^\/?/, "/");
}

export function placeholdersOf(path: string): string[] {
  return [...new Set([...sentPart(path).matchAll(BRACED)].map(([, name]) => name as string))];
}

/** A path as part of a tool's `url`, where each placeholder has its argument's name. */
export function pathTemplate(path: string, argumentOf: (placeholder: string) => string): string {
  if (/(^|\/)(\.|%2e){1,2}(\/|$)/i.test(path)) throw new Unsupported('its path has a "." or ".." in it');
  return sentPart(path)
    .split(BRACED)
    .map((part, index) => (index % 2 === 0 ? literal(part) : `{${argumentOf(part)}}`))
    .join("");
}

/** Text that means nothing to a URL template: in particular, it names none of the tenant's variables. */
export function literal(text: string): string {
  return text.toWellFormed().replace(/%(?![\da-f]{2})|[^!-~]|["#<>\\`{}]/giu, encodeURIComponent);
}
