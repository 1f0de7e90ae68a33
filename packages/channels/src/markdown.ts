import { Lexer, type Token } from "marked";

/** Reading Markdown can take time that grows with the square of its length, and stack with its depth. */
const MAX_MARKDOWN_CHARS = 20_000;
const TOO_DEEP = /^[ \t]*(?:(?:>|[-+*] |\d+[.)] )[ \t]*){20}|[*_~[]{20}/m;

/** Nothing, for a text that is better sent as it is. */
export function readMarkdown(markdown: string): Token[] | undefined {
  return markdown.length > MAX_MARKDOWN_CHARS || TOO_DEEP.test(markdown) ? undefined : Lexer.lex(markdown);
}
