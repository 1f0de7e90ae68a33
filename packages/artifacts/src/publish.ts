import { isJsonObject, type Json, type JsonObject } from "@arreio/core";
import type { BuiltIn, ToolCall, ToolOutcome } from "@arreio/runtime";
import { z } from "zod";
import { liveLinkMs } from "./config.ts";
import {
  errorText,
  MAX_ARTIFACTS_PER_USER,
  MAX_BYTES_PER_USER,
  MAX_DECLARED_CHARS,
  MAX_HTML_CHARS,
  MAX_PARAMETERS,
  MAX_QUERIES,
  MAX_REPORTED_FAULTS,
  MAX_SNAPSHOT_BYTES,
  MAX_TITLE_CHARS,
  MEGABYTE,
  SNAPSHOT_LINK_MS,
} from "./limits.ts";
import { holderOf, linkUrl } from "./links.ts";
import { bind, type Fault, faultsOf, identifier, mapValues, type Query, query, sampleValues } from "./queries.ts";
import { addArtifact, findArtifact, sizeOf, storedBy } from "./table.ts";

const publication = z.strictObject({
  title: z.string().min(1).max(MAX_TITLE_CHARS),
  html: z.string().min(1).max(MAX_HTML_CHARS).describe("One page, with its styles and scripts inline."),
  queries: z.record(identifier, query).describe(`By name. At most ${MAX_QUERIES}.`).optional(),
});
type Publication = { title: string; html: string; queries?: Record<string, Pick<Query, "tool"> & Partial<Query>> };

export const publishArtifact: BuiltIn = {
  description: [
    "Publishes an interactive HTML page, such as a chart or a dashboard, and returns a link to give to the user.",
    "The page has no network, storage, form submission, dialogs or links, and loads nothing from a CDN.",
    "Chart.js 4 is already loaded, as the global Chart, with no date adapter: use text labels for dates.",
    "Don't write data into the page. Declare queries, and in its script call `await arreio.query(name, params)`,",
    "which gives the tool's result just as you would get it, or throws an Error whose message you should show.",
    "Show what it gives with textContent, never as HTML. Open the page with the parameters' defaults or examples.",
    'An example with a SQL tool: {"sales": {"tool": "warehouse", "input": {"query": "select day, total from sales',
    'where day >= $1", "params": [{"$param": "from"}]}, "params": {"from": {"type": "date", "default": "2025-01-01"}}}}.',
    "Each query is run once now, and if one fails, nothing is published.",
  ].join(" "),
  effect: "reversible",
  idempotent: true,
  input: z.toJSONSchema(publication) as JsonObject,

  async run(call) {
    const isPublished = await call.tenant.transaction((tx) => findArtifact(tx, call.id));
    const faults = isPublished ? [] : await publish(call);
    if (faults.length === 0) return announce(call);
    const lines = faults.slice(0, MAX_REPORTED_FAULTS).map(({ path, message }) => `${path}: ${message}`);
    return { type: "error", result: ["Nothing was published.", ...lines].join("\n") };
  },
};

async function publish(call: ToolCall): Promise<Fault[]> {
  const { id, tenant, run } = call;
  const { title, html, queries: declared = {} } = call.input as Publication;
  const queries = mapValues(declared, ({ tool, input = {}, params = {} }) => ({ tool, input, params }));
  const faults = [...faultsOfAll(call, queries)];
  if (faults.length > 0) return faults;

  const readings = await Promise.all(
    Object.entries(queries).map(async ([name, query]) => ({
      name,
      ...(await run.read(query.tool, bind(query, sampleValues(query)))),
    })),
  );
  const failed = readings.filter(({ status }) => status !== "ok");
  if (failed.length > 0)
    return failed.map(({ name, result }) => ({ path: `queries.${name}`, message: errorText(result) }));

  const snapshot: Record<string, Json> = Object.fromEntries(readings.map(({ name, result }) => [name, result]));
  if (sizeOf(snapshot) > MAX_SNAPSHOT_BYTES) {
    const message = `give more than ${MAX_SNAPSHOT_BYTES / MEGABYTE} MB together. Aggregate, or ask for less.`;
    return [{ path: "queries", message }];
  }

  const size = sizeOf([html, queries, snapshot]);
  const artifact = { id, sessionId: run.sessionId, user: run.user.id, agent: run.agent, title, queries };
  return tenant.transaction(async (tx) => {
    const stored = await storedBy(tx, artifact);
    if (stored.count >= MAX_ARTIFACTS_PER_USER || stored.bytes + size > MAX_BYTES_PER_USER) {
      const room = `${MAX_ARTIFACTS_PER_USER} artifacts and ${MAX_BYTES_PER_USER / MEGABYTE} MB`;
      return [{ path: "storage", message: `A user can keep ${room}. This one must delete some first.` }];
    }
    await addArtifact(tx, artifact, { html, snapshot, size });
    return [];
  });
}

function* faultsOfAll(call: ToolCall, queries: Record<string, Query>): Generator<Fault> {
  if (Object.keys(queries).length > MAX_QUERIES || JSON.stringify(queries).length > MAX_DECLARED_CHARS) {
    yield { path: "queries", message: `can be at most ${MAX_QUERIES}, in ${MAX_DECLARED_CHARS} characters of JSON` };
    return;
  }
  for (const [name, query] of Object.entries(queries)) {
    for (const { path, message } of [...faultsInRun(call, query), ...faultsOf(query)])
      yield { path: `queries.${name}.${path}`, message };
  }
}

function* faultsInRun({ tenant, run }: ToolCall, { tool, input, params }: Query): Generator<Fault> {
  if (Object.keys(params).length > MAX_PARAMETERS)
    yield { path: "params", message: `can be at most ${MAX_PARAMETERS}` };
  const spec = run.pinned.tools.get(tool);
  if (!spec || !run.reads().some(({ name }) => name === tool)) {
    yield { path: "tool", message: "is not one of your tools that only read" };
  } else if (!tenant.config.tools.has(tool)) {
    // A group's server lists its members for a run, and a page has none.
    yield { path: "tool", message: "cannot be used in a page, since the config does not name it" };
  } else if (spec.type === "sql" && isJsonObject(input.query)) {
    yield { path: "input.query", message: "must be fixed text. Pass values in params, as $1, $2 and so on." };
  }
}

/** The link goes to the model's provider and to all who may read the session, so by default it acts as nobody. */
async function announce({ id, tenant, run }: ToolCall): Promise<ToolOutcome> {
  const liveMs = liveLinkMs(tenant.config);
  const holder = liveMs ? await tenant.transaction((tx) => holderOf(tx, run.user)) : undefined;
  const until = Date.now() + (liveMs ?? SNAPSHOT_LINK_MS);
  const url = linkUrl(tenant, { id, until, holder });
  if (!url) return { type: "ok", result: { id, note: "There is no link, since ARREIO_PUBLIC_URL is not set." } };

  const note = holder
    ? "The link runs the queries as this user, and is for nobody else."
    : "The link shows the results of this moment, for the defaults and examples alone. It runs no query.";
  return { type: "ok", result: { id, url, expiresAt: new Date(until).toISOString(), note } };
}
