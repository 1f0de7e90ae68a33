import { sequence, until } from "@arreio/testkit";
import pg from "pg";
import { describe, expect, test } from "vitest";
import { onPostgres } from "./support/database.ts";
import { codesOf, embedded, FAQ, fill, pathOf, resultsShown, search, service, withFaq } from "./support/knowledge.ts";
import { all, ask } from "./support/scenes.ts";
import { call, deferred, never, useWorld } from "./support/world.ts";

const IN_USE = "55006";

const world = useWorld();
const { TEST_DATABASE_URL, TEST_PGVECTOR, TEST_POOLED } = process.env;

async function onServer(sql) {
  const client = new pg.Client(TEST_DATABASE_URL);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

/** With TEST_PGVECTOR, its absence fails these tests in place of skipping them. */
const hasPgvector =
  !onPostgres || TEST_PGVECTOR || (await onServer("select from pg_extension where extname = 'vector'")).length > 0;

const synonyms = [
  ["troca", "permuta"],
  ["produtos", "mercadorias"],
  ["solicitada", "requerida"],
  ["fiscal", "tributária"],
];
/** It has no word of any document. */
const PARAPHRASE = "permuta mercadorias requerida tributária";
const down = () => ({ status: 503 });
const many = (count) => Array.from({ length: count }, (_, n) => `# Parte ${n}\n\nTexto número ${n}.`).join("\n");

async function hybrid(options = {}, script = undefined) {
  const main = await service("embed", { synonyms, ...options });
  const tenant = await world.tenant(script, all(main.model(), withFaq({ embedding: "embed" })));
  await fill(tenant);
  return { tenant, main };
}

/** What a search for the paraphrase comes to, as [mode, best document, notices]. */
async function outcome(tenant, query = PARAPHRASE) {
  const result = await search(tenant, query);
  return [result.mode, result.data[0]?.document, ...codesOf(result)];
}

const count = async (tenant, from) => (await tenant.sql(`select from ${from}`)).length;
const INDEXES = "pg_indexes where schemaname = current_schema and indexdef like '%hnsw%'";

describe.runIf(hasPgvector)("hybrid search", () => {
  test.each([
    ["a model", {}],
    ["a model that finds all texts alike", { likeness: 0.75 }],
    ["a model too wide for an index", { dimensions: 4_096 }],
  ])("finds by meaning and by words, on one scale, with %s", async (_, options) => {
    const { tenant } = await hybrid(options);
    expect(await embedded(tenant)).toEqual([{ model: "embed", embedded: 4, pending: 0, refused: 0, error: null }]);
    const result = await search(tenant, PARAPHRASE);
    expect(result).toMatchObject({ mode: "hybrid", weak: false, notices: [] });
    expect(result.data[0].document).toBe("trocas");
    expect(result.lead).toBeGreaterThan(0.4);
    // The stand-in reads no word this short.
    expect(await outcome(tenant, "Pix")).toEqual(["hybrid", "pagamento"]);
    expect((await search(tenant, "tartaruga marinha gigante")).data[0]?.score ?? 0).toBeLessThan(0.25);
  });

  test("embeds each chunk once, and keeps no vector of what is replaced or deleted", async () => {
    const { tenant, main } = await hybrid();
    await Promise.all([..."abcdef"].map((id) => fill(tenant, { [id]: many(20).replaceAll("Texto", id) })));
    await embedded(tenant);
    await fill(tenant);
    await tenant.apply();
    await fill(tenant, { trocas: "Selas de couro." });
    await tenant.admin.delete(pathOf("a"));
    expect(await embedded(tenant)).toMatchObject([{ embedded: 104 }]);
    expect((await outcome(tenant))[1]).not.toBe("trocas");
    const sent = main.requests.flatMap(({ texts }) => texts).filter((text) => /número|garantia/.test(text));
    expect([sent.length, new Set(sent).size]).toEqual([121, 121]);
  });

  test("keeps no vector of a document that was deleted while it was being embedded", async () => {
    const { tenant, main } = await hybrid();
    await embedded(tenant);
    const [arrived, released] = [deferred(), deferred()];
    main.options.intercept = () => arrived.resolve() ?? released.promise;
    await fill(tenant, { brief: "Vida breve." });
    await arrived.promise;
    await tenant.admin.delete(pathOf("brief"));
    await fill(tenant, { next: "A seguir." });
    released.resolve();
    expect(await embedded(tenant)).toMatchObject([{ embedded: 5, refused: 0 }]);
  });

  test("is lexical while the service is down, says so, and catches up afterwards, across a restart", async () => {
    const { tenant, main } = await hybrid({}, sequence(call("find", { query: "garantia" }), { text: "Done." }));
    await embedded(tenant);
    main.options.intercept = down;
    await fill(tenant, { late: "Os estribos chegaram." });
    expect(await outcome(tenant, "estribos")).toEqual(["lexical", "late", "embedding_failed"]);
    await ask(tenant);
    expect(resultsShown(tenant)[0]).toMatchObject({
      mode: "lexical",
      note: "The embedding service is unavailable. This search matched words only.",
    });
    expect(await embedded(tenant, ({ error }) => error)).toMatchObject([
      { pending: 1, error: expect.stringContaining("503") },
    ]);

    await world.restart();
    main.options.intercept = () => undefined;
    expect(await embedded(tenant)).toMatchObject([{ embedded: 5 }]);
    expect(await outcome(tenant)).toEqual(["hybrid", "trocas"]);
  });

  test("says when some documents are still to be embedded, and finds those by their words", async () => {
    const { tenant, main } = await hybrid();
    await embedded(tenant);
    main.options.intercept = (texts) => (texts[0].includes("chegaram") ? down() : undefined);
    await fill(tenant, { late: "Os estribos chegaram." });
    expect(await outcome(tenant, "estribos")).toEqual(["hybrid", "late", "embedding_pending"]);
  });

  test("falls back to a second model with vectors of its own, also when the first only hangs", async () => {
    const { tenant, main } = await hybrid();
    const local = await service("local", { synonyms, dimensions: 128 });
    await tenant.apply(all(local.model(), main.model({ fallback: "local" })));
    expect(await embedded(tenant)).toMatchObject([{ embedded: 4 }, { model: "local", embedded: 4 }]);
    expect(await outcome(tenant)).toEqual(["hybrid", "trocas"]);
    for (const fault of [down, never, () => ({ status: 200, body: { data: [] } })]) {
      main.options.intercept = fault;
      expect(await outcome(tenant)).toEqual(["hybrid", "trocas", "embedding_fallback"]);
    }
    local.options.intercept = down;
    expect(await outcome(tenant)).toEqual(["lexical", undefined, "embedding_failed"]);
  });

  test("never compares one model's vectors with another's, and drops those that are no longer used", async () => {
    const { tenant, main } = await hybrid();
    await embedded(tenant);
    const released = deferred();
    main.options.intercept = (texts) => (texts[0] === PARAPHRASE ? undefined : released.promise);
    await tenant.apply(main.model({ name: "newer" }));
    expect(await outcome(tenant)).toEqual(["lexical", undefined, "embedding_pending"]);
    released.resolve();
    await embedded(tenant);
    expect(await outcome(tenant)).toEqual(["hybrid", "trocas"]);
    expect([await count(tenant, "knowledge_vectors"), await count(tenant, INDEXES)]).toEqual([4, 1]);

    await tenant.apply(withFaq());
    await until(async () => (await count(tenant, "knowledge_spaces")) === 0);
    expect([await count(tenant, "knowledge_vectors"), await count(tenant, INDEXES)]).toEqual([0, 0]);
  });

  test.each([{ weights: "other" }, { dimensions: 300 }])(
    "starts afresh when a config is applied, if the model has changed under its name: %o",
    async (change) => {
      const { tenant, main } = await hybrid();
      await embedded(tenant);
      Object.assign(main.options, change);
      expect((await search(tenant, PARAPHRASE)).weak).toBe(true);
      await tenant.apply();
      await until(async () => !(await search(tenant, PARAPHRASE)).weak);
      expect(await embedded(tenant)).toMatchObject([{ embedded: 4 }]);
    },
  );

  test("passes over a chunk that the model refuses, and tries it again with the next config", async () => {
    const refuse = (texts) => (texts.length > 10 || texts.join().includes("número 17.") ? { status: 400 } : undefined);
    const { tenant, main } = await hybrid({ intercept: refuse });
    await fill(tenant, { long: many(40) });
    expect(await embedded(tenant)).toMatchObject([{ embedded: 43, refused: 1 }]);
    main.options.intercept = () => undefined;
    await tenant.apply();
    await embedded(tenant, ({ embedded }) => embedded === 44);
  });

  test("takes a refused key for an outage, and tells only admins what the provider said", async () => {
    const { tenant, main } = await hybrid();
    await embedded(tenant);
    main.options.intercept = () => ({ status: 401, body: { error: "Account 7 is closed." } });
    await fill(tenant, { late: "Os estribos chegaram." });
    const [progress] = await embedded(tenant, ({ error }) => error);
    expect(progress).toMatchObject({ pending: 1, refused: 0, error: expect.stringContaining("Account 7") });
    expect(JSON.stringify(await search(tenant, "estribos"))).not.toContain("Account 7");
  });

  test("gives tenants no place to share, and goes with its tenant", async () => {
    const { tenant } = await hybrid();
    await embedded(tenant);
    await expect(tenant.sql("create table extensions.shared ()")).rejects.toThrow(/permission denied/);
    expect((await world.operator.send("DELETE", `/tenants/${tenant.id}`)).status).toBe(204);
  });
});

test.runIf(onPostgres)("without pgvector all else works, and search says why it is lexical", async () => {
  const url = new URL(world.env.DATABASE_URL);
  url.pathname += "_bare";
  await onServer(`create database ${url.pathname.slice(1)} template template0`);
  await world.restart({ DATABASE_URL: url.href });
  try {
    const { tenant, main } = await hybrid();
    expect(await outcome(tenant, FAQ.garantia)).toEqual(["lexical", "garantia", "pgvector_missing"]);
    expect(await embedded(tenant, ({ error }) => error)).toMatchObject([
      { pending: 4, error: expect.stringContaining("pgvector") },
    ]);
    await tenant.admin.delete(pathOf("trocas"));
    expect(main.requests).toEqual([]);
  } finally {
    await world.restart();
    // A pooler keeps its connections to it, and then it goes with the throw-away server.
    await onServer(`drop database ${url.pathname.slice(1)}`).catch((error) => {
      if (!TEST_POOLED || error.code !== IN_USE) throw error;
    });
  }
});
