import { isJsonObject, type Json } from "./json.ts";

type Retrieved = { document: string; score: number };

/** What a search found, best first. Any result with `hits` of this shape counts as a search's. */
export function retrievedIn(result: Json | undefined): Retrieved[] | undefined {
  const hits = isJsonObject(result) ? result.hits : undefined;
  if (!Array.isArray(hits)) return undefined;
  const found = hits.flatMap((hit) => {
    const { document, score } = isJsonObject(hit) ? hit : { document: null, score: null };
    return typeof document === "string" && typeof score === "number" ? { document, score } : [];
  });
  return found.length === hits.length ? found : undefined;
}
