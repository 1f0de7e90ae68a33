import { callClaim, callResult, page, pageQuery, run, runFilter } from "@arreio/contract";
import { NUMBER, pageOf, pageRequest, publicPage, UUID, View } from "@arreio/runtime";
import type { Services } from "../../services.ts";
import { type App, visibleTo } from "../access.ts";
import { idempotencyKey, onceFor } from "../idempotency.ts";
import { noContent } from "../openapi.ts";
import { cancelRun, claimCall, reportResult } from "../operations/settle.ts";
import { idParams, ownedRun, readableRun, readableSession } from "../owned.ts";
import { presentRun } from "../present.ts";

const config = { access: "member" } as const;
const tags = ["runs"];
const params = idParams;
/** How long a cancel waits for its run to end before answering with the run as it is. */
const CANCEL_WAIT_MS = 5_000;

export function runRoutes(app: App, services: Services): void {
  const { store, followers } = services;

  app.get(
    "/sessions/:id/runs",
    {
      config,
      schema: {
        tags,
        summary: "List a session's runs, in order",
        params,
        querystring: pageQuery,
        response: { 200: page(run) },
      },
    },
    async ({ caller, params, query }) => {
      const { id } = await readableSession(services, caller, params.id);
      const { limit, after = "0" } = pageRequest(query, NUMBER);
      const rows = await store.runs.ofSession(caller.tenant, id, Number(after) + 1, limit + 1);
      return publicPage(
        pageOf(rows, { limit }, ({ firstSeq }) => firstSeq),
        (row) => presentRun(row, caller),
      );
    },
  );

  const querystring = pageQuery.extend(runFilter.shape);
  app.get(
    "/runs",
    { config, schema: { tags, summary: "List runs, newest first", querystring, response: { 200: page(run) } } },
    async ({ caller, query }) => {
      const found = await store.runs.list(caller.tenant, query, visibleTo(caller), pageRequest(query, UUID));
      return publicPage(found, (row) => presentRun(row, caller));
    },
  );

  app.get(
    "/runs/:id",
    { config, schema: { tags, summary: "Read a run", params, response: { 200: run } } },
    async ({ caller, params }) => presentRun(await readableRun(services, caller, params.id), caller),
  );

  app.post(
    "/runs/:id/claims",
    {
      config,
      schema: {
        tags,
        summary: "Ask to be the client that makes a call",
        description: "For a call with an effect only the first may, and any other gets 409.",
        params,
        body: callClaim,
        response: { 204: noContent },
      },
    },
    async (request, reply) => {
      await claimCall(services, request.caller, request.params.id, request.body.callId, idempotencyKey(request));
      return reply.code(204).send();
    },
  );

  app.post(
    "/runs/:id/results",
    {
      config,
      schema: {
        tags,
        summary: "Report the result of a call that the client ran",
        description: "The run then goes on. The first report counts, and any other gets 409.",
        params,
        body: callResult,
        response: { 204: noContent },
      },
    },
    async (request, reply) => {
      await reportResult(services, request.caller, request.params.id, request.body, onceFor(request));
      return reply.code(204).send();
    },
  );

  app.post(
    "/runs/:id/cancel",
    {
      config,
      schema: {
        tags,
        summary: "Cancel a run",
        description:
          "Closes the provider's stream and any running calls, and withdraws its approvals. A run that has ended stays as it is.",
        params,
        response: { 200: run },
      },
    },
    async ({ caller, params }) => {
      const row = await cancelRun(services, caller, params.id);
      if (row.status === "ended") return presentRun(row, caller);
      const session = { tenant: caller.tenant, id: row.sessionId };
      const view = new View({ seq: row.head, sent: 0 }, { runId: row.id, seesAll: false });
      for await (const _ of followers.follow(session, view, AbortSignal.timeout(CANCEL_WAIT_MS)));
      return presentRun(await ownedRun(services, caller, row.id), caller);
    },
  );
}
