import { type ListedEvent, listedEvent, type Page, page, pageQuery, publicEvent, ticketQuery } from "@arreio/contract";
import { EVENTS_PER_READ } from "@arreio/runtime";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { z } from "zod";
import type { Services } from "../../services.ts";
import { type App, header } from "../access.ts";
import { disconnected } from "../closing.ts";
import { noContent } from "../openapi.ts";
import { follow, type GivenCursor, type Watch, watchRun, watchSession } from "../operations/watch.ts";
import { idParams } from "../owned.ts";
import { sendEvents, wantsStream } from "../sse.ts";

type Request = FastifyRequest<{ Querystring: z.infer<typeof pageQuery> }>;

function options(tag: string, summary: string) {
  const content = { "application/json": { schema: page(listedEvent) }, "text/event-stream": { schema: publicEvent } };
  return {
    config: { access: "member", takesTicket: "again" } as const,
    schema: {
      tags: [tag],
      summary,
      description: "A list, or a stream for Accept: text/event-stream. Either resumes from Last-Event-ID or cursor.",
      params: idParams,
      querystring: pageQuery.extend(ticketQuery.shape),
      response: { 200: { content }, 204: noContent },
    },
  };
}

export function eventRoutes(app: App, services: Services): void {
  async function answer(request: Request, reply: FastifyReply, watch: Watch): Promise<void> {
    if (!wantsStream(request)) return reply.send(await list(watch, request.query.limit));
    // An EventSource reconnects after every close, until it is told that nothing more will come.
    if (watch.isOver) return reply.code(204).send();
    const signal = disconnected(reply);
    return sendEvents(reply, follow(services, watch, signal), signal);
  }

  async function list({ session, view }: Watch, limit: number): Promise<Page<ListedEvent>> {
    const data: ListedEvent[] = [];
    for (let more = true; more && !view.ended && data.length <= limit; ) {
      const events = await services.store.journal.read(session, view.needs, EVENTS_PER_READ);
      data.push(...events.flatMap((event) => view.read(event)).map(({ id, event }) => ({ id, ...event })));
      more = events.length === EVENTS_PER_READ;
    }
    return { data: data.slice(0, limit), nextCursor: data.length > limit ? (data[limit - 1]?.id ?? null) : null };
  }

  app.get("/sessions/:id/events", options("sessions", "Read or follow a session's events"), async (request, reply) =>
    answer(request, reply, await watchSession(services, request.caller, request.params.id, cursorOf(request))),
  );

  app.get("/runs/:id/events", options("runs", "Read or follow a run's events"), async (request, reply) =>
    answer(request, reply, await watchRun(services, request.caller, request.params.id, cursorOf(request))),
  );
}

function cursorOf(request: Request): GivenCursor {
  const resumed = header(request, "last-event-id");
  return resumed ? { field: "Last-Event-ID", cursor: resumed } : { field: "cursor", cursor: request.query.cursor };
}
