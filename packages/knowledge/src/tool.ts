import { DEFAULT_HITS, MAX_HITS, MAX_QUERY_CHARS, type SearchResult } from "@arreio/contract";
import {
  dangling,
  estimateTokens,
  excerpt,
  isJsonObject,
  type JsonObject,
  jsonObject,
  name,
  type SearchRung,
  toolBase,
} from "@arreio/core";
import type { ToolCall, ToolOutcome, ToolType } from "@arreio/runtime";
import { z } from "zod";
import { collectionIn, mayRead, SECTION } from "./config.ts";
import { canRerank, type Found, reranked, resultOf, retrieve, type Search } from "./search.ts";

/** The least that `excerpt` can work with. */
const MIN_EXCERPT_TOKENS = 50;
const ADVICE = {
  refine:
    "Nothing matches well. Search once more, in other words: synonyms, or the terms that the documents would use.",
  clarify:
    "Nothing matches well. Do not guess or search again: ask the user for details, or say that nothing was found.",
};

const INPUT = {
  type: "object",
  properties: {
    query: {
      type: "string",
      minLength: 1,
      maxLength: MAX_QUERY_CHARS,
      description: "A question or some key words, in the language of the documents. Hits are scored from 0 to 1.",
    },
  },
  required: ["query"],
};

const schema = toolBase.extend({
  type: z.literal("search"),
  effect: z.literal("read").default("read"),
  input: jsonObject.default(INPUT).describe("Only to describe query in words of your own."),
  collection: name,
  limit: z.int().min(1).max(MAX_HITS).default(DEFAULT_HITS).describe("The most hits that the model is shown."),
  rerank: z.enum(["weak", "always"]).default("weak").describe("Which searches go to the collection's reranker."),
});
type Spec = z.infer<typeof schema>;

export const searchTool: ToolType<Spec> = {
  type: "search",
  schema,
  contained: true,

  *problems({ collection, input, bind }, document) {
    const collections = Object.keys((document as { [SECTION]?: object })[SECTION] ?? {});
    yield* dangling(["collection"], collection, "collection", collections);
    if (!("query" in { ...(isJsonObject(input.properties) && input.properties), ...bind }))
      yield { path: ["input"], message: 'must have the property "query"' };
  },

  start: () => ({ run: runSearch }),
};

async function runSearch({ spec, input: { query }, tenant, run, signal }: ToolCall<Spec>): Promise<ToolOutcome> {
  // The present settings are used, since the index follows them.
  const collection = collectionIn(tenant.config, spec.collection);
  if (!mayRead(collection, run.user) || !mayRead(collectionIn(run.pinned, spec.collection), run.user))
    return { type: "error", result: "These documents are not available to this user." };
  if (typeof query !== "string" || query.trim() === "" || query.length > MAX_QUERY_CHARS)
    return { type: "error", result: `query must be text of 1 to ${MAX_QUERY_CHARS} characters.` };

  const search = { tenant, collection, query, limit: spec.limit, signal };
  try {
    const retrieved = await retrieve(search);
    const isReranked = spec.rerank === "always" && canRerank(search, retrieved);
    const first = isReranked ? await reranked(search, retrieved) : retrieved;
    const rungs = isReranked ? run.rungs.filter((rung) => rung !== "rerank") : run.rungs;
    const { found, weak, advice } = await climb(search, first, rungs);
    const result = fit(resultOf(search, found), advice, query, run.resultTokens);
    return { type: "ok", result, weak, costUsd: found.costUsd || undefined };
  } catch (error) {
    if (!signal.aborted) throw error;
    return { type: "lost", cause: "The search was stopped" };
  }
}

/** Fires the cheapest of `rungs` for a weak search. Reranking needs no step of the model, so another may follow it. */
async function climb(
  search: Search,
  first: Found,
  rungs: SearchRung[],
): Promise<{ found: Found; weak?: SearchRung[]; advice?: string }> {
  if (!resultOf(search, first).weak) return { found: first };
  if (rungs.includes("refine")) return { found: first, weak: ["refine"], advice: ADVICE.refine };

  const weak: SearchRung[] = rungs.includes("rerank") && canRerank(search, first) ? ["rerank"] : [];
  const found = weak.length > 0 ? await reranked(search, first) : first;
  if (!resultOf(search, found).weak) return { found, weak };
  return { found, weak: rungs.includes("clarify") ? [...weak, "clarify"] : weak, advice: ADVICE.clarify };
}

/** As many whole hits as fit in `tokens`, and then what matters most of the next. */
function fit({ data, lead, mode, reranked, notices }: SearchResult, advice = "", query: string, tokens: number) {
  const note = [advice, ...notices.map(({ message }) => message)].join(" ").trim();
  const hits: SearchResult["data"] = [];
  const shown = (some: SearchResult["data"]): JsonObject => ({
    ...(note && { note }),
    mode,
    ...(reranked && { reranked }),
    leadOverSecond: lead,
    hits: some as JsonObject[],
    ...(some.length < data.length && { omitted: data.length - some.length }),
  });
  const roomWith = (hit: (typeof data)[number]) => tokens - estimateTokens(JSON.stringify(shown([...hits, hit])));

  for (const hit of data) {
    if (roomWith(hit) >= 0) {
      hits.push(hit);
      continue;
    }
    // Escaping lengthens an excerpt, so it may take a smaller one.
    for (let room = roomWith({ ...hit, text: "" }); room >= MIN_EXCERPT_TOKENS; room = Math.floor(room * 0.9)) {
      const cut = { ...hit, text: excerpt(hit.text, query, room) ?? hit.text };
      if (roomWith(cut) >= 0) return shown([...hits, cut]);
    }
    break;
  }
  return shown(hits);
}
