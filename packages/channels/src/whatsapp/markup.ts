import type { MarkedToken, Token, Tokens } from "marked";
import { readMarkdown } from "../markdown.ts";

/** Markdown in WhatsApp's markup, which has no headings, tables or labelled links. */
export function toWhatsApp(markdown: string): string {
  const tokens = readMarkdown(markdown);
  return tokens ? blocks(tokens, "\n\n") : markdown;
}

function blocks(tokens: Token[], between: string): string {
  return (tokens as MarkedToken[]).map(block).filter(Boolean).join(between);
}

function block(token: MarkedToken): string {
  switch (token.type) {
    case "space":
    case "def":
      return "";
    case "heading":
      return marked("*", token.tokens, "");
    case "paragraph":
      return inline(token.tokens);
    case "code":
      return `\`\`\`${token.text}\`\`\``;
    case "blockquote":
      return blocks(token.tokens, "\n").replace(/^/gm, "> ");
    case "list":
      return token.items
        .map((item, index) => listItem(item, token.ordered ? `${+token.start + index}.` : "-"))
        .join("\n");
    case "table":
      return table(token);
    default:
      return inline([token]).trimEnd();
  }
}

function listItem({ tokens }: Tokens.ListItem, bullet: string): string {
  const [first, ...rest] = tokens;
  const text = first?.type === "checkbox" ? first.raw + blocks(rest, "\n") : blocks(tokens, "\n");
  return `${bullet} ${text.replaceAll("\n", "\n  ")}`.trimEnd();
}

/** A phone is too narrow for columns, so each row lists its cells under their headings. */
function table({ header, rows }: Tokens.Table): string {
  const labels = header.map(({ tokens }) => marked("*", tokens, ""));
  const cell = ({ tokens }: Tokens.TableCell, column: number) =>
    [labels[column], inline(tokens)].filter(Boolean).join(": ");
  return rows.length === 0 ? labels.join("\n") : rows.map((row) => row.map(cell).join("\n")).join("\n\n");
}

/** `open` has the marks that this is within, since a mark inside itself would end it. */
function inline(tokens: Token[], open = ""): string {
  return (tokens as MarkedToken[]).map((token) => span(token, open)).join("");
}

function span(token: MarkedToken, open: string): string {
  switch (token.type) {
    case "strong":
      return marked("*", token.tokens, open);
    case "em":
      // Arithmetic, as in 2*3*4.
      return /^\*[\d.,]+\*$/.test(token.raw) ? token.raw : marked("_", token.tokens, open);
    case "del":
      return marked("~", token.tokens, open);
    case "codespan":
      return `\`${token.text}\``;
    case "link":
    case "image": {
      const label = inline(token.tokens, open);
      if (!token.raw.includes("[")) return token.text;
      return label && label !== token.href ? `${label} (${token.href})` : token.href;
    }
    case "br":
      return "\n";
    case "escape":
      return token.text;
    case "text":
      return token.tokens ? inline(token.tokens, open) : token.raw;
    default:
      return token.raw;
  }
}

function marked(mark: string, tokens: Token[], open: string): string {
  const text = inline(tokens, open + mark);
  return open.includes(mark) || text === "" ? text : mark + text + mark;
}
