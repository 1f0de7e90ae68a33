import {
  agent,
  message,
  metadataFilter,
  newSession,
  page,
  pageQuery,
  session,
  sessionTools,
  textFilter,
  userId,
} from "@arreio/contract";
import { name, SESSION_STATUSES } from "@arreio/core";
import { pageOf, pageRequest, publicPage, Refusal, UUID } from "@arreio/runtime";
import { z } from "zod";
import type { Services } from "../../services.ts";
import { type App, agentsOf, visibleTo } from "../access.ts";
import { disconnected } from "../closing.ts";
import { noContent } from "../openapi.ts";
import { idParams, ownedSession, readableSession, staffedAgents } from "../owned.ts";
import { presentMessage, presentSession } from "../present.ts";
import { countRead } from "../reads.ts";

const config = { access: "member" } as const;
const tags = ["sessions"];
const params = idParams;
/** A message's place: the `seq` of its run's input, and its number in that run. */
const MESSAGE_KEY = /^\d{1,9}\.\d{1,9}$/;

export function sessionRoutes(app: App, services: Services): void {
  const { store } = services;

  app.get(
    "/agents",
    {
      config: { access: "anyone" },
      schema: { tags, summary: "List the agents that the caller may talk to", response: { 200: page(agent) } },
    },
    async ({ caller }) => ({ data: agentsOf(caller), nextCursor: null }),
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
      if (tenant.config.groups.size > 0) await countRead(services, tenant, session.user);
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
