import { stepRequest, trace } from "@arreio/contract";
import { type Event, findRun, rebuild, type State } from "@arreio/core";
import { familyOf, NUMBER, notFound, readEvents, relive, type TenantRef, traceOf } from "@arreio/runtime";
import { z } from "zod";
import type { Services } from "../../services.ts";
import type { App } from "../access.ts";
import { idParams, ownedRun, ownedSession } from "../owned.ts";

const config = { access: "admin" } as const;
const tags = ["traces"];
const LATE = ["approval.decided", "delivery.failed"] as const;
const MAX_LATE_EVENTS = 1_000;

const isEnd = ({ type }: Event) => type === "run.ended";

export function traceRoutes(app: App, services: Services): void {
  const { store, directory } = services;
  const pinnedAt = async (tenant: TenantRef, version: number) => ({
    config: await directory.config(tenant, version),
    supersededAt: (await store.records(tenant).config(version + 1))?.createdAt.getTime(),
  });

  app.get(
    "/runs/:id/trace",
    { config, schema: { tags, summary: "Explain a run", params: idParams, response: { 200: trace } } },
    async ({ caller, params }) => {
      const { tenant } = caller;
      const { id, sessionId, firstSeq, lastSeq, head, status } = await ownedRun(services, caller, params.id);
      const last = status === "ended" ? lastSeq : head;
      const events = await readEvents(store.journal, { tenant, id: sessionId }, firstSeq, last);
      if (events.length === 0) throw notFound("run");
      // An undo is left to finish. And an outcome may be decided, or a delivery fail, long after the run's end.
      const isOutlasted = [...familyOf(id, events).values()].some((own) => !own.some(isEnd));
      const later = isOutlasted
        ? await readEvents(store.journal, { tenant, id: sessionId }, last + 1, head)
        : await store.runs.lastEvents(tenant, sessionId, { types: [...LATE], seq: last + 1, limit: MAX_LATE_EVENTS });
      const start = events.find((event) => event.runId === id && event.type === "run.started");
      const pinned = start?.type === "run.started" ? await pinnedAt(tenant, start.configVersion) : {};
      const { externalId, metadata } = await ownedSession(services, caller, sessionId);
      return { ...traceOf(sessionId, id, [...events, ...later], pinned), externalId, metadata };
    },
  );

  app.get(
    "/runs/:id/steps/:step/request",
    {
      config,
      schema: {
        tags,
        summary: "Rebuild the request that the model saw at a step",
        params: idParams.extend({ step: z.string().regex(NUMBER) }),
        querystring: z.object({
          attempt: z.coerce.number().int().min(1).describe("The last, if left out.").optional(),
        }),
        response: { 200: stepRequest },
      },
    },
    async ({ caller, params, query }) => {
      const { tenant } = caller;
      const { id, sessionId } = await ownedRun(services, caller, params.id);
      const attempts: [Event<"step.started">, State][] = [];
      for await (const [event, state] of relive(store.journal, { tenant, id: sessionId })) {
        if (event.runId !== id) continue;
        if (event.type === "step.started" && event.step === Number(params.step)) attempts.push([event, state]);
        if (event.type === "run.ended") break;
      }
      const { attempt = attempts.length } = query;
      const [started, state] = attempts[attempt - 1] ?? [];
      if (!started || !state) throw notFound(attempts.length > 0 ? "attempt" : "step");

      const pinned = await directory.config(tenant, findRun(state, id)?.start?.configVersion ?? 0);
      const { request, problem } = rebuild(pinned, state, started);
      const { step, hash } = started;
      return { step, attempt, hash, exact: !problem, problem, request: request ? { ...request } : null };
    },
  );
}
