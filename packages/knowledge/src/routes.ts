import * as api from "@arreio/contract";
import {
  forbidden,
  invalidField,
  notFound,
  pageRequest,
  publicPage,
  type RouteRequest,
  route,
  TEXT,
} from "@arreio/runtime";
import { readTotals, snapshot } from "./collections.ts";
import { type Collection, collectionIn, mayRead } from "./config.ts";
import { type Document, deleteDocument, listDocuments, putDocument, readDocument } from "./documents.ts";
import { modelsFor } from "./models.ts";
import { canRerank, reranked, resultOf, retrieve } from "./search.ts";
import { type Chunk, chunksOf, tidy } from "./text/chunks.ts";
import { progressOf, readSpaces } from "./vectors/spaces.ts";

const MAX_CHUNKS_PER_DOCUMENT = 10_000;
const tag = "Knowledge";
const DOCUMENT = "/knowledge/:collection/documents/:id";

type Request<Body = unknown> = RouteRequest<{ collection: string }, unknown, Body>;

export const routes = [
  route({
    method: "GET",
    path: "/knowledge/:collection",
    access: "admin",
    tag,
    summary: "See how large a collection is, and how far it has been embedded",
    params: api.collectionParams,
    response: api.collection,
    handle(request) {
      const { name, embedding } = readable(request);
      return snapshot(request.tenant, async (tx) => {
        const [totals, spaces] = await Promise.all([readTotals(tx, name), readSpaces(tx, name)]);
        const { documents = 0, chunks = 0 } = totals ?? {};
        const embeddings = modelsFor(request.tenant.config, embedding).map(async ({ alias, key }) => {
          const space = spaces.find(({ model }) => model === key);
          const { embedded, pending } = space ? await progressOf(tx, name, space) : { embedded: 0, pending: chunks };
          return { model: alias, embedded, pending, refused: chunks - embedded - pending, error: space?.error ?? null };
        });
        return { name, documents, chunks, embeddings: await Promise.all(embeddings) };
      });
    },
  }),

  route({
    method: "PUT",
    path: DOCUMENT,
    access: "admin",
    tag,
    summary: "Add or replace a document",
    description: "It can be found by its words at once, and is embedded in the background.",
    params: api.documentParams,
    body: api.documentChange,
    response: api.documentSummary,
    async handle(request) {
      const { tenant, params, caller } = request;
      const collection = readable(request);
      return putDocument(tenant, collection, { id: params.id, ...(await contentOf(request)) }, caller.actor);
    },
  }),

  route({
    method: "GET",
    path: "/knowledge/:collection/documents",
    access: "member",
    tag,
    summary: "List a collection's documents, by id",
    params: api.collectionParams,
    query: api.pageQuery,
    response: api.page(api.documentSummary),
    async handle(request) {
      const name = await stored(request);
      const page = pageRequest(request.query, TEXT);
      return publicPage(await request.tenant.transaction((tx) => listDocuments(tx, name, page)));
    },
  }),

  route({
    method: "GET",
    path: DOCUMENT,
    access: "member",
    tag,
    summary: "Read a document",
    params: api.documentParams,
    response: api.knowledgeDocument,
    async handle(request) {
      const name = await stored(request);
      const document = await request.tenant.transaction((tx) => readDocument(tx, name, request.params.id));
      if (!document) throw notFound("document");
      return document;
    },
  }),

  route({
    method: "DELETE",
    path: DOCUMENT,
    access: "admin",
    tag,
    summary: "Delete a document, with its terms and vectors",
    params: api.documentParams,
    async handle(request) {
      const { tenant, params, caller } = request;
      if (!(await deleteDocument(tenant, await stored(request), params.id, caller.actor))) throw notFound("document");
    },
  }),

  route({
    method: "POST",
    path: "/knowledge/:collection/search",
    access: "member",
    tag,
    summary: "Search a collection",
    params: api.collectionParams,
    body: api.search,
    response: api.searchResult,
    async handle(request) {
      const { tenant, body, signal } = request;
      const search = { ...body, tenant, collection: readable(request), signal };
      const found = await retrieve(search);
      return resultOf(search, body.rerank && canRerank(search, found) ? await reranked(search, found) : found);
    },
  }),
];

/** A collection that the caller may not read is answered as one that does not exist. */
function readable({ tenant, params, caller: { user, isAdmin, agent } }: Request): Collection {
  if (agent) throw forbidden("A token that is limited to one agent reaches knowledge only through that agent's tools.");
  const collection = collectionIn(tenant.config, params.collection);
  if (!collection || !(isAdmin || (user && mayRead(collection, user)))) throw notFound("collection");
  return collection;
}

/** Documents outlast their collection's place in the config, and an admin can still read and delete them. */
async function stored(request: Request): Promise<string> {
  const { tenant, caller, params } = request;
  const isLeftOver =
    caller.isAdmin &&
    !collectionIn(tenant.config, params.collection) &&
    (await tenant.transaction((tx) => readTotals(tx, params.collection)));
  return isLeftOver ? params.collection : readable(request).name;
}

async function contentOf(request: Request<{ text?: string; file?: string }>): Promise<Omit<Document, "id">> {
  const { tenant, body, signal } = request;
  const field = body.file === undefined ? "text" : "file";
  const read = body.file === undefined ? { text: body.text ?? "" } : await tenant.readFile(body.file, signal);
  if (!read) throw invalidField(field, "names no file");
  if ("error" in read) throw invalidField(field, `could not be read: ${read.error}`);
  if (read.text.length > api.MAX_DOCUMENT_CHARS)
    throw invalidField(field, `has more than ${api.MAX_DOCUMENT_CHARS} characters: split it`);

  const text = tidy(read.text);
  const chunks: Chunk[] = [];
  for (const chunk of chunksOf(text)) {
    if (chunks.push(chunk) > MAX_CHUNKS_PER_DOCUMENT)
      throw invalidField(field, `makes more than ${MAX_CHUNKS_PER_DOCUMENT} chunks: split it`);
  }
  if (chunks.length === 0) throw invalidField(field, "has no text");
  return { text, chunks };
}
