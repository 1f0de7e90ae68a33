import { newFork, newSession, session } from "@arreio/contract";
import { inheritance, type JsonObject } from "@arreio/core";
import { admitContext, invalidField, Refusal, readEvents } from "@arreio/runtime";
import type { NewSession, SessionRow } from "@arreio/store";
import type { FastifyReply, FastifyRequest } from "fastify";
import { v7 } from "uuid";
import { channels } from "../../capabilities.ts";
import type { Services } from "../../services.ts";
import { type App, givenBy, requireAccess, userOfAgent } from "../access.ts";
import { onceFor } from "../idempotency.ts";
import { idParams, ownedSession } from "../owned.ts";
import { presentSession } from "../present.ts";

const config = { access: "member" } as const;
const tags = ["sessions"];
const params = idParams;

/** The routes that open a session: a new one, or a copy. */
export function openingRoutes(app: App, services: Services): void {
  const { store } = services;

  async function open(
    request: FastifyRequest,
    reply: FastifyReply,
    { context, ...wanted }: NewSession & { context?: JsonObject },
    tie?: (id: string) => Promise<void>,
  ) {
    const { caller } = request;
    const given = context && givenBy(caller, context);
    // Ahead of the session, so that none is left behind by a context that is refused.
    if (given) admitContext(caller.tenant.config.agents.get(wanted.agent), wanted.fork ?? {}, given);
    let row: SessionRow | undefined;
    const id = await onceFor(request)(wanted.id, async (receipt) => {
      row = await store.sessions.create(caller.tenant, wanted, receipt);
    });
    const opened = row ?? (await ownedSession(services, caller, id));
    if (tie && opened.channel !== wanted.channel)
      throw new Refusal(409, "external_id_taken", "The user's session with this externalId is not on this channel.");
    if (given) await services.runtime.setContext({ tenant: caller.tenant, id: opened.id }, opened, given);
    await tie?.(opened.id);
    return reply.code(row && row.id !== wanted.id ? 200 : 201).send(presentSession(opened));
  }

  app.post(
    "/sessions",
    {
      config,
      schema: {
        tags,
        summary: "Open a session",
        description: "Answers 200 with the existing one if this user has that externalId.",
        body: newSession,
        response: { 200: session, 201: session },
      },
    },
    async (request, reply) => {
      const { caller } = request;
      const { tenant } = caller;
      const { agent, externalId, metadata = {}, context, channel, to } = request.body;
      const user = userOfAgent(caller, agent);

      const wanted = { id: v7(), user: user.id, agent, externalId, metadata, context, channel };
      if (channel === undefined && to !== undefined) throw invalidField("channel", "is required beside to");
      if (channel === undefined) return open(request, reply, wanted);

      // Whoever has the number then speaks as this user, so no user can choose it.
      requireAccess(caller, "backend");
      return open(request, reply, wanted, await channels.dial(tenant, { channel, user: user.id, to }));
    },
  );

  app.post(
    "/sessions/:id/fork",
    {
      config,
      schema: {
        tags,
        summary: "Open a copy of a session, as it stood after one of its runs",
        description: "The copy belongs to the same user. It inherits no approvals, no waits and nothing to undo.",
        params,
        body: newFork,
        response: { 201: session },
      },
    },
    async (request, reply) => {
      const { caller, params, body } = request;
      const { id: from, user, agent } = await ownedSession(services, caller, params.id);
      const run = await store.runs.find(caller.tenant, body.afterRun);
      if (run?.sessionId !== from) throw invalidField("afterRun", "is not a run of this session");
      if (run.status !== "ended")
        throw new Refusal(409, "run_not_ended", "A session can be forked only after a run has ended.");

      const events = await readEvents(store.journal, { tenant: caller.tenant, id: from }, 1, run.lastSeq);
      const fork = {
        type: "session.forked",
        runId: run.id,
        seq: 1,
        at: Date.now(),
        from,
        ...inheritance(events, run.id),
        // Or a browser could bring back what a back end has since replaced.
        ...(caller.credential === "token" && { context: undefined, vars: undefined }),
      } as const;
      return open(request, reply, {
        id: v7(),
        user,
        agent,
        externalId: body.externalId,
        metadata: body.metadata ?? {},
        context: body.context,
        fork,
      });
    },
  );
}
