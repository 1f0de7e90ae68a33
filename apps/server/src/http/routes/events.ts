import { type ListedEvent, listedEvent, type Page, page, pageQuery, publicEvent } from "@arreio/contract";
import {
  type Cursor,
  EVENTS_PER_READ,
  invalidField,
  parseCursor,
  type SessionRef,
  View,
  type Viewed,
} from "@arreio/runtime";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { z } from "zod";
import type { Services } from "../../services.ts";
import { type App, header } from "../access.ts";
import { noContent } from "../openapi.ts";
import { idParams, readableRun, readableSession } from "../owned.ts";
import { disconnected, sendStream, wantsStream } from "../sse.ts";

type Request = FastifyRequest<{ Querystring: z.infer<typeof pageQuery> }>;

function options(tag: string, summary: string) {
  const content = { "application/json": { schema: page(listedEvent) }, "text/event-stream": { schema: publicEvent } };
  return {
    config: { access: "member" } as const,
    schema: {
      tags: [tag],
      summary,
      description: "A list, or a stream for Accept: text/event-stream. Either resumes from Last-Event-ID or cursor.",
      params: idParams,
      querystring: pageQuery,
      response: { 200: { content }, 204: noContent },
    },
  };
}

export function eventRoutes(app: App, services: Services): void {
  const { store, followers } = services;

  async function answer(
    request: Request,
    reply: FastifyReply,
    session: SessionRef,
    view: View,
    asDecider = false,
  ): Promise<void> {
    if (!wantsStream(request)) return reply.send(await list(session, view, request.query.limit));
    const signal = disconnected(reply);
    const batches = followers.follow(session, view, signal);
    return sendStream(reply, asDecider ? untilDecided(batches) : batches, signal);
  }

  async function list(session: SessionRef, view: View, limit: number): Promise<Page<ListedEvent>> {
    const data: ListedEvent[] = [];
    for (let more = true; more && !view.ended && data.length <= limit; ) {
      const events = await store.journal.read(session, view.needs, EVENTS_PER_READ);
      data.push(...events.flatMap((event) => view.read(event)).map(({ id, event }) => ({ id, ...event })));
      more = events.length === EVENTS_PER_READ;
    }
    return { data: data.slice(0, limit), nextCursor: data.length > limit ? (data[limit - 1]?.id ?? null) : null };
  }

  app.get("/sessions/:id/events", options("sessions", "Read or follow a session's events"), async (request, reply) => {
    const { caller } = request;
    const { id, seq, seesAll, isDecider } = await readableSession(services, caller, request.params.id);
    const view = new View(cursorOf(request, 0, seq), { seesAll, isDecider });
    return answer(request, reply, { tenant: caller.tenant, id }, view, isDecider);
  });

  app.get("/runs/:id/events", options("runs", "Read or follow a run's events"), async (request, reply) => {
    const { caller } = request;
    const run = await readableRun(services, caller, request.params.id);
    const cursor = cursorOf(request, run.firstSeq, run.head);
    // An EventSource reconnects after every close, until it is told that nothing more will come.
    if (wantsStream(request) && run.status === "ended" && cursor.seq >= run.lastSeq) return reply.code(204).send();
    const view = new View(cursor, { runId: run.id, seesAll: run.seesAll, isDecider: run.isDecider });
    return answer(request, reply, { tenant: caller.tenant, id: run.sessionId }, view);
  });
}

/** A decider's right to a session may end with any decision. The stream closes there, and resuming checks it again. */
async function* untilDecided(batches: AsyncIterable<Viewed[]>): AsyncGenerator<Viewed[]> {
  for await (const batch of batches) {
    const decided = batch.findIndex(({ event }) => event.type === "approval.decided");
    yield decided < 0 ? batch : batch.slice(0, decided + 1);
    if (decided >= 0) return;
  }
}

function cursorOf(request: Request, first: number, last: number): Cursor {
  const resumed = header(request, "last-event-id");
  const given = resumed || request.query.cursor;
  const cursor = given ? parseCursor(given) : { seq: first, sent: 0 };
  if (!cursor || cursor.seq > last)
    throw invalidField(resumed ? "Last-Event-ID" : "cursor", "is not an event of this session");
  return cursor.seq < first ? { seq: first, sent: 0 } : cursor;
}
