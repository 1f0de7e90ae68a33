import {
  agent,
  message,
  metadataFilter,
  newFork,
  newSession,
  page,
  pageQuery,
  session,
  sessionTools,
  textFilter,
  userId,
} from "@arreio/contract";
import { inheritance, type JsonObject, name, SESSION_STATUSES } from "@arreio/core";
import {
  admitContext,
  invalidField,
  pageOf,
  pageRequest,
  publicPage,
  Refusal,
  readEvents,
  UUID,
} from "@arreio/runtime";
import type { NewSession, SessionRow } from "@arreio/store";
import type { FastifyReply, FastifyRequest } from "fastify";
import { v7 } from "uuid";
import { z } from "zod";
import { channels } from "../../capabilities.ts";
import type { Services } from "../../services.ts";
import { type App, agentsOf, givenBy, requireAccess, userOfAgent, visibleTo } from "../access.ts";
import { onceFor } from "../idempotency.ts";
import { noContent } from "../openapi.ts";
import { idParams, ownedSession, readableSession, staffedAgents } from "../owned.ts";
import { presentMessage, presentSession } from "../present.ts";
import { RateLimited } from "../rate.ts";
import { disconnected } from "../sse.ts";

const config = { access: "member" } as const;
const tags = ["sessions"];
const params = idParams;
/** A message's place: the `seq` of its run's input, and its number in that run. */
const MESSAGE_KEY = /^\d{1,9}\.\d{1,9}$/;

export function sessionRoutes(app: App, services: Services): void {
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

  app.get(
    "/agents",
    {
      config: { access: "anyone" },
      schema: { tags, summary: "List the agents that the caller may talk to", response: { 200: page(agent) } },
    },
    async ({ caller }) => ({ data: agentsOf(caller), nextCursor: null }),
  );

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

  const querystring = pageQuery.extend({
    user: userId.optional(),
    agent: name.optional(),
    externalId: newSession.shape.externalId,
    metadata: metadataFilter.optional(),
    text: textFilter.optional(),
    status: z
      .enum(SESSION_STATUSES)
      .describe("With escalated or taken_over, staff get their agents' sessions.")
      .optional(),
  });
  app.get(
    "/sessions",
    { config, schema: { tags, summary: "List sessions, newest first", querystring, response: { 200: page(session) } } },
    async ({ caller, query }) => {
      const agents = query.status === "escalated" || query.status === "taken_over" ? staffedAgents(caller) : [];
      const visible = agents.length > 0 && !caller.isAdmin ? { agents } : visibleTo(caller);
      const filter = { ...query, sessionStatus: query.status, ...visible };
      const asksForOthers =
        (query.user ?? filter.user) !== filter.user || (query.agent ?? filter.agent) !== filter.agent;
      if (asksForOthers) return { data: [], nextCursor: null };
      return publicPage(await store.sessions.list(caller.tenant, filter, pageRequest(query, UUID)), presentSession);
    },
  );

  app.get(
    "/sessions/:id",
    { config, schema: { tags, summary: "Read a session", params, response: { 200: session } } },
    async ({ caller, params }) => presentSession(await readableSession(services, caller, params.id)),
  );

  app.delete(
    "/sessions/:id",
    { config, schema: { tags, summary: "Delete a session and its journal", params, response: { 204: noContent } } },
    async ({ caller, params }, reply) => {
      const { id } = await ownedSession(services, caller, params.id);
      if (!(await store.sessions.remove(caller.tenant, id, caller.actor))) {
        throw new Refusal(
          409,
          "session_busy",
          "This session has a run that has not ended, or an outcome that nobody has settled.",
        );
      }
      return reply.code(204).send();
    },
  );

  app.get(
    "/sessions/:id/messages",
    {
      config,
      schema: {
        tags,
        summary: "List a session's messages, each answer after its question",
        params,
        querystring: pageQuery,
        response: { 200: page(message) },
      },
    },
    async ({ caller, params, query }) => {
      const { id } = await readableSession(services, caller, params.id);
      const { limit, after = "0.0" } = pageRequest(query, MESSAGE_KEY);
      const [afterSeq = 0, afterIndex = 0] = after.split(".").map(Number);
      // Nearly every run has a message, and most have two, so this many fill the page.
      const byRun = await store.runs.messages(caller.tenant, id, afterSeq, 2 * limit + 2);
      const rest = byRun
        .flatMap(([seq, messages]) => messages.map((said, index) => ({ seq, index, said })))
        .filter(({ seq, index }) => seq > afterSeq || (seq === afterSeq && index > afterIndex));
      const found = pageOf(rest, { limit }, ({ seq, index }) => `${seq}.${index}`);
      return publicPage(found, ({ said }) => presentMessage(said));
    },
  );

  app.get(
    "/sessions/:id/tools",
    {
      config,
      schema: { tags, summary: "List the tools that a run would have now", params, response: { 200: sessionTools } },
    },
    async ({ caller: { tenant }, caller, params }, reply) => {
      const session = await ownedSession(services, caller, params.id);
      const waitMs = tenant.config.groups.size > 0 ? await services.readLimit(tenant, session.user) : undefined;
      if (waitMs !== undefined) throw new RateLimited(waitMs, "made too many queries");
      const { tools, ...others } = await services.runtime.tools(
        { tenant, id: session.id },
        { user: session.user, agent: session.activeAgent ?? session.agent },
        disconnected(reply),
      );
      const data = tools.map(({ name, description, effect }) => ({ name, description, effect }));
      return { data, nextCursor: null, ...(caller.isAdmin && others) };
    },
  );
}
