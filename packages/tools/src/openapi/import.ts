import { MAX_CONFIG_BYTES } from "@arreio/contract";
import { name as configName, type JsonObject } from "@arreio/core";
import yaml from "js-yaml";
import { templateProblem } from "../http/template.ts";
import { Names, snakeCase } from "./names.ts";
import { type Operation, operationsOf } from "./operations.ts";
import { Security } from "./security.ts";
import { objectOf, prose, quote, Spec, textOf, Unsupported } from "./spec.ts";
import { type Importer, toolOf } from "./tool.ts";

export { MAX_SPEC_MB } from "./spec.ts";

const MAX_OWNER_CHARS = 24;
const MAX_COMMENT_CHARS = 500;
const MAX_LISTED_TAGS = 20;
const MAX_OPERATIONS = 5_000;

export interface ImportOptions {
  baseUrl?: string;
  /** With either of these, only the operations that one of them names. */
  tags?: string[];
  operations?: string[];
  prefix?: string;
  /** Names that no tool may take. */
  reserved: string[];
}

export interface Imported {
  /** A config that has only `tools`. */
  yaml: string;
  /** One line each, and not yet safe for a terminal. */
  notes: string[];
  imported: number;
  skipped: number;
}

/** Turns an OpenAPI 3 or Swagger 2 spec into `http` tools. It reads nothing but `bytes`. */
export function importOpenApi(file: string, bytes: Buffer, options: ImportOptions): Imported {
  checkOptions(options);
  const spec = read(file, bytes);
  const notes: string[] = [];
  const general = new Set<string>();
  let skipped = 0;
  const skip = (what: string, reason: string) => {
    skipped++;
    notes.push(`skipped ${what}: ${reason}`);
  };

  const all = operationsOf(spec, skip);
  const title = textOf(objectOf(spec.root.info).title);
  const owner = options.prefix ?? (snakeCase(title).slice(0, MAX_OWNER_CHARS).replace(/_$/, "") || "api");
  const security = new Security(spec, owner);
  const noteOnce = (clause: string) => general.add(clause);
  const importer: Importer = { spec, security, noteOnce, baseUrl: options.baseUrl, variable: `${owner}_url` };

  if (Object.keys(objectOf(spec.root.webhooks)).length > 0)
    noteOnce("the spec's webhooks are left out, since it is the API that sends them");

  const entries: string[] = [];
  let size = 0;
  for (const { operation, name, renamed } of picked(withNames(all, options), options)) {
    const own = new Set(renamed ? [renamed] : []);
    try {
      const { tool, secrets } = toolOf(importer, operation, (clause) => own.add(clause));
      for (const [secret, holds] of secrets) noteOnce(`set the secret ${secret} to ${holds}`);
      entries.push(entryOf(name, tool, [labelOf(operation), ...own]));
      notes.push(...[...own].map((clause) => `${name}: ${clause}`));
      size += Buffer.byteLength(entries.at(-1) as string);
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      skip(labelOf(operation), error.message);
    }
    if (size > MAX_CONFIG_BYTES) throw tooMany(all);
  }

  const heading = [
    `Imported from ${quote(title || "an OpenAPI spec")}. Review each tool before you grant it.`,
    ...general,
  ];
  const text = `${heading.map((line) => comment(line, "")).join("")}tools:\n${entries.join("\n")}`;
  if (Buffer.byteLength(text) > MAX_CONFIG_BYTES) throw tooMany(all);
  return { yaml: text, notes: [...notes, ...general], imported: entries.length, skipped };
}

function checkOptions({ baseUrl, prefix }: ImportOptions): void {
  const problem = baseUrl === undefined ? undefined : templateProblem(baseUrl);
  if (problem) throw new Error(`--base-url ${problem}.`);
  if (/\?|\{(?!vars\.)/.test(baseUrl ?? ""))
    throw new Error("--base-url can have no query, and no placeholder but {vars.NAME}.");
  const [issue] = configName.optional().safeParse(prefix).error?.issues ?? [];
  if (issue) throw new Error(`--prefix ${issue.message}.`);
}

function read(file: string, bytes: Buffer): Spec {
  try {
    return new Spec(bytes);
  } catch (error) {
    throw new Error(`${file} ${(error as Error).message}.`);
  }
}

/** Every operation is named, so that a tool's name doesn't depend on which others were picked. */
function withNames(all: Operation[], { prefix, reserved }: ImportOptions) {
  const names = new Names(reserved);
  return all.map((operation) => {
    const { id, method, path } = operation;
    // Of an id in another script, too little is left to tell it from the next.
    const isLatin = !/(?!\p{Script=Latin})\p{L}/u.test(id);
    const plain = (isLatin && snakeCase(id)) || snakeCase(`${method.toLowerCase()} ${path}`);
    const wanted = prefix ? `${prefix}_${plain}` : plain;
    const rival = reserved.includes(wanted) ? "a built-in tool" : "another operation";
    const renamed = names.has(wanted) ? `${rival} has the name ${wanted}` : undefined;
    return { operation, renamed, name: names.take(wanted) };
  });
}

function picked(all: ReturnType<typeof withNames>, { tags = [], operations = [] }: ImportOptions) {
  const everything = all.map(({ operation }) => operation);
  const byTag = tags.flatMap((tag) => {
    const found = all.filter(({ operation }) => operation.tags.some((one) => one.toLowerCase() === tag.toLowerCase()));
    if (found.length === 0) throw new Error(`No operation has the tag ${quote(tag)}.${tagsOf(everything)}`);
    return found;
  });
  const byName = operations.flatMap((wanted) => {
    const found = all.filter(({ name, operation: { id, method, path } }) =>
      [name, id, `${method} ${path}`].includes(wanted),
    );
    if (found.length === 0)
      throw new Error(`No operation is ${quote(wanted)}. Give its operationId, or "GET /its/path".`);
    return found;
  });
  const chosen = new Set([...byTag, ...byName]);
  const result = chosen.size === 0 ? all : all.filter((one) => chosen.has(one));
  if (result.length > MAX_OPERATIONS) throw tooMany(everything);
  return result;
}

function tooMany(all: Operation[]): Error {
  const limit = `${MAX_CONFIG_BYTES / 1024 / 1024} MB`;
  return new Error(
    `These tools would not fit in a config of ${limit}. Pick fewer, with --tag or --operation.${tagsOf(all)}`,
  );
}

function tagsOf(all: Operation[]): string {
  const tags = [...new Set(all.flatMap((operation) => operation.tags))];
  const more = tags.length > MAX_LISTED_TAGS ? ` and ${tags.length - MAX_LISTED_TAGS} more` : "";
  return tags.length === 0 ? "" : ` The tags are ${tags.slice(0, MAX_LISTED_TAGS).map(quote).join(", ")}${more}.`;
}

function labelOf({ method, path, id }: Operation): string {
  return prose(`${method} ${path}${id && ` (${id})`}`, MAX_COMMENT_CHARS);
}

function entryOf(name: string, tool: JsonObject, comments: string[]): string {
  const text = yaml.dump({ tools: { [name]: tool } }, { lineWidth: -1, noRefs: true, quotingType: '"' });
  return comments.map((line) => comment(line, "  ")).join("") + text.slice("tools:\n".length);
}

/** On one line, whatever the spec put in it. */
function comment(text: string, indent: string): string {
  return `${indent}# ${prose(text, MAX_COMMENT_CHARS).replace(/\s+/g, " ")}\n`;
}
