import type { MarkedToken, Token, Tokens } from "marked";
import { readMarkdown } from "../markdown.ts";

export const FENCE = "```";
/** So that a link always fits in one piece of a reply. */
const MAX_LINK_BYTES = 3_000;
/** A longer cell is not matched by padding in every other row. */
const MAX_COLUMN_CHARS = 40;
const LINKABLE = /^(?:https?:\/\/|mailto:)[^\s<>|]+$/i;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

/** Every mention in Slack starts with `<`, so text that went through this notifies nobody, wherever it is cut. */
export function escaped(text: string): string {
  return text.toWellFormed().replace(/[&<>]/g, (character) => ENTITIES[character] ?? character);
}

/** Markdown as Slack's own markup. The only `<` in the result opens a link to a web or mail address. */
export function mrkdwn(markdown: string): string {
  const tokens = readMarkdown(markdown);
  return tokens ? blocks(tokens, "\n\n") : escaped(markdown);
}

function blocks(tokens: Token[], between: string): string {
  return tokens
    .map((token) => written(token as MarkedToken))
    .filter((text) => text.trim() !== "")
    .join(between);
}

function inline(tokens: Token[]): string {
  return tokens.map((token) => written(token as MarkedToken)).join("");
}

function written(token: MarkedToken): string {
  switch (token.type) {
    case "paragraph":
      return inline(token.tokens);
    case "text":
      return token.tokens ? inline(token.tokens) : escaped(token.text);
    case "escape":
      return escaped(token.text);
    case "heading":
    case "strong":
      return styled("*", token.tokens.flatMap(unbolded));
    case "em":
      return styled("_", token.tokens);
    case "del":
      // A single tilde more often means "about".
      return token.raw.startsWith("~~") ? styled("~", token.tokens) : `~${inline(token.tokens)}~`;
    case "codespan":
      return `\`${escaped(token.text)}\``;
    case "code":
      return fenced(token.text);
    case "link":
    case "image":
      return link(token);
    case "blockquote":
      return blocks(token.tokens, "\n\n").replace(/^/gm, "> ");
    case "list":
      return token.items.map((item, index) => listed(item, token.ordered && Number(token.start) + index)).join("\n");
    case "table":
      return table(token);
    case "br":
      return "\n";
    case "hr":
      return "———";
    case "checkbox":
    case "space":
      return "";
    default:
      return escaped(token.raw.replace(/\n+$/, ""));
  }
}

const unbolded = (token: Token): Token[] => (token.type === "strong" ? (token.tokens ?? []) : [token]);

/** A style ends with its line. */
function styled(mark: string, tokens: Token[]): string {
  return inline(tokens).replace(/^.+$/gm, (line) => mark + line + mark);
}

function fenced(code: string): string {
  return `${FENCE}\n${escaped(code)}\n${FENCE}`;
}

function link({ href, tokens, raw }: Tokens.Link | Tokens.Image): string {
  const label = plain(tokens).replace(/\s+/g, " ").trim();
  const made = `<${escaped(href)}${label && label !== href ? `|${escaped(label)}` : ""}>`;
  return LINKABLE.test(href) && Buffer.byteLength(made) <= MAX_LINK_BYTES ? made : escaped(raw);
}

function plain(tokens: Token[]): string {
  return (tokens as MarkedToken[])
    .map((token) => {
      if ("tokens" in token && token.tokens) return plain(token.tokens);
      return "text" in token ? token.text : " ";
    })
    .join("");
}

function listed({ tokens, task, checked }: Tokens.ListItem, number: number | false): string {
  const box = checked ? "☑" : "☐";
  const marker = [number === false ? !task && "•" : `${number}.`, task && box].filter(Boolean).join(" ");
  // Slack would show an indent inside code.
  const parts = blocks(tokens, "\n").split(FENCE);
  return `${marker} ${parts.map((part, at) => (at % 2 ? part : part.replace(/\n(?=.)/g, "\n    "))).join(FENCE)}`;
}

/** Slack has no tables in text, so this is one in fixed width. */
function table({ header, rows }: Tokens.Table): string {
  const cell = (token: Token) => (token.type === "link" ? token.raw : plain([token]));
  const lines = [header, ...rows].map((row) => row.map(({ tokens }) => tokens.map(cell).join("")));
  const widths = header.map((_, at) =>
    Math.min(MAX_COLUMN_CHARS, Math.max(...lines.map((line) => line[at]?.length ?? 0))),
  );
  const padded = (line: string[]) => line.map((text, at) => text.padEnd(widths[at] ?? 0)).join("  ");
  return fenced(lines.map((line) => padded(line).trimEnd()).join("\n"));
}
