import { newRun, newUndo, publicEvent, run } from "@arreio/contract";
import { View } from "@arreio/runtime";
import type { FastifyReply, FastifyRequest } from "fastify";
import type { Services } from "../../services.ts";
import type { App } from "../access.ts";
import { disconnected } from "../closing.ts";
import { onceFor } from "../idempotency.ts";
import { type Started, sendMessage, undoRun, withoutCredentials } from "../operations/start.ts";
import { idParams, ownedRun } from "../owned.ts";
import { presentRun } from "../present.ts";
import { sendEvents, wantsStream } from "../sse.ts";

const config = { access: "member" } as const;
const about = {
  tags: ["runs"],
  description:
    "Answers when the run ends or starts to wait, or streams it for Accept: text/event-stream. A disconnect never cancels.",
  params: idParams,
  response: {
    200: { content: { "application/json": { schema: run }, "text/event-stream": { schema: publicEvent } } },
    202: run,
  },
};

/** The routes that start a run. */
export function turnRoutes(app: App, services: Services): void {
  app.post(
    "/sessions/:id/runs",
    { config, schema: { ...about, summary: "Send a message, and so start a run", body: newRun } },
    async (request, reply) => {
      const { caller, params, body } = request;
      const started = await sendMessage(
        services,
        caller,
        params.id,
        body,
        onceFor(request, () => withoutCredentials(body)),
      );
      return answer(request, reply, started, body.background);
    },
  );

  app.post(
    "/runs/:id/undo",
    { config, schema: { ...about, summary: "Undo what a run did, in a new run", body: newUndo } },
    async (request, reply) => {
      const { caller, params, body } = request;
      const started = await undoRun(services, caller, params.id, body.background, onceFor(request));
      return answer(request, reply, started, body.background);
    },
  );

  async function answer(request: FastifyRequest, reply: FastifyReply, started: Started, background: boolean) {
    const { caller } = request;
    const { session, runId, seq, known } = started;
    const read = async () => presentRun(await ownedRun(services, caller, runId), caller);
    reply.header("arreio-run", runId);
    if (background) return reply.code(202).send(await read());

    const signal = disconnected(reply);
    const view = new View({ seq, sent: 0 }, { runId, untilWaiting: true, seesAll: caller.isAdmin });
    const batches = services.followers.follow(session, view, signal, known);
    if (wantsStream(request)) return sendEvents(reply, batches, signal);

    for await (const _ of batches);
    // A server that is shutting down has handed the run over, and the client can follow it on another.
    const run = await read();
    return reply.code(view.ended || run.status === "ended" ? 200 : 202).send(run);
  }
}
