import { excerpt, pages, rank, SEARCH_TOOLS } from "@arreio/core";
import type { BuiltIn } from "@arreio/runtime";

// Tools by which a model reaches what was left out of its context.

/** Room for the line that says which page it is. */
const HEADING_TOKENS = 20;
const MAX_FOUND_TOOLS = 5;

export const readResult: BuiltIn = {
  description:
    "Reads more of an earlier tool result that was shortened or cleared: a page of it, or what matches a query.",
  effect: "read",
  contained: true,
  input: {
    type: "object",
    properties: {
      id: { type: "string", description: "As given beside the shortened result." },
      page: { type: "integer", minimum: 1, description: "1 if left out." },
      query: { type: "string", description: "Words to look for in the whole result, in place of a page." },
    },
    required: ["id"],
  },
  async run({ input: { id, page = 1, query }, run }) {
    const result = await run.result(`${id}`);
    if (result === undefined)
      return { type: "error", result: "This conversation has no such result. Call its tool again." };
    const tokens = run.resultTokens - HEADING_TOKENS;
    if (query) return { type: "ok", result: excerpt(result, `${query}`, tokens) ?? result };

    const all = pages(result, tokens);
    const text = all[Number(page) - 1];
    if (text === undefined) return { type: "error", result: `The last page is ${all.length}.` };
    return { type: "ok", result: `Page ${page} of ${all.length}:\n${text}` };
  },
};

export const searchTools: BuiltIn = {
  description:
    "Finds tools by what they do or by name, and loads them, so that you can call them from your next step on.",
  effect: "read",
  contained: true,
  input: {
    type: "object",
    properties: { query: { type: "string", minLength: 1, description: "What you need to do, or the tools' names." } },
    required: ["query"],
  },
  async run({ input, run }) {
    const query = `${input.query}`;
    const tools = run.tools();
    const named = new Set(query.match(/[\w-]+/g));
    const scores = rank(
      tools.map(({ name, description }) => `${name} ${description}`),
      query,
    );
    const load = tools
      .map(({ name }, index) => ({ name, isNamed: named.has(name), score: scores[index] ?? 0 }))
      .filter(({ name, isNamed, score }) => name !== SEARCH_TOOLS && (isNamed || score > 0))
      .sort((a, b) => Number(b.isNamed) - Number(a.isNamed) || b.score - a.score)
      .slice(0, MAX_FOUND_TOOLS)
      .map(({ name }) => name);
    if (load.length === 0) return { type: "ok", result: "No tool matches. Try other words." };
    return { type: "ok", result: `Loaded: ${load.join(", ")}.`, load };
  },
};
