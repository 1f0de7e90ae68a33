import { canonicalJson, type Json } from "@arreio/core";
import { invalid, notFound, Refusal, type RouteRequest, type TenantAccess } from "@arreio/runtime";
import { isOwner, type Viewer } from "./access.ts";
import { errorText, MAX_REPORTED_FAULTS } from "./limits.ts";
import { bind, checkValues, type Query, sampleValues, type Values } from "./queries.ts";
import { contentOf, type Stored } from "./table.ts";

export type Read = RouteRequest<unknown, unknown, unknown>["read"];

export interface Asked {
  artifact: Stored;
  name: string;
  params: Values;
}

/** Runs a query through the gate. `read` has the viewer's rights. */
export async function answerLive(asked: Asked, viewer: Viewer, read: Read): Promise<Json> {
  const { artifact } = asked;
  const { query, values } = checked(asked);
  // A tool may be bound to its session, or read from it. That is the owner's, so others get an id that no session has.
  const session = { id: isOwner(viewer, artifact) ? artifact.sessionId : artifact.id, agent: artifact.agent };
  const { status, result } = await read(session, query.tool, bind(query, values));
  if (status === "denied") throw new Refusal(403, "query_denied", errorText(result));
  if (status === "error") throw new Refusal(502, "query_failed", errorText(result));
  return result;
}

/** Gives what a query gave at publication, and calls no tool. */
export async function answerFromSnapshot(asked: Asked, tenant: TenantAccess): Promise<Json> {
  const { query, values } = checked(asked);
  if (canonicalJson(values) !== canonicalJson(sampleValues(query)))
    throw new Refusal(403, "snapshot_only", "This link is a snapshot. Other values need a link of your own.");
  const snapshot = await tenant.transaction((tx) => contentOf(tx, asked.artifact.id, "snapshot"));
  if (!snapshot) throw notFound("artifact");
  return snapshot[asked.name] as Json;
}

function checked({ artifact: { queries }, name, params }: Asked): { query: Query; values: Values } {
  if (!Object.hasOwn(queries, name)) throw notFound("query");
  const query = queries[name] as Query;
  const { values, faults } = checkValues(query, params);
  if (faults.length > 0) throw invalid(faults.slice(0, MAX_REPORTED_FAULTS));
  return { query, values };
}
