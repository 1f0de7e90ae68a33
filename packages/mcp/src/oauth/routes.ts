import { connection, connectionQuery, page } from "@arreio/contract";
import {
  everyRow,
  forbidden,
  notFound,
  type PersonalData,
  pageRequest,
  publicPage,
  type RouteCaller,
  route,
  UUID,
} from "@arreio/runtime";
import { z } from "zod";
import { listConnections } from "./connections.ts";

const about = { access: "member", tag: "connections" } as const;

export const routes = [
  route({
    ...about,
    method: "GET",
    path: "/connections",
    summary: "List accounts that are connected at MCP servers, newest first",
    query: connectionQuery,
    response: page(connection),
    async handle({ query, caller, tenant }) {
      const request = pageRequest(query, UUID);
      const own = onlyUser(caller);
      if (own !== undefined && (query.user ?? own) !== own) return { data: [], nextCursor: null };
      return publicPage(await listConnections(tenant, own ?? query.user, request));
    },
  }),

  route({
    ...about,
    method: "DELETE",
    path: "/connections/:id",
    summary: "Forget a connected account's tokens",
    description: "The authorization server is not told. The next run that needs the account asks for consent again.",
    params: z.object({ id: z.string() }),
    handle: ({ params: { id }, caller, tenant }) =>
      tenant.transaction(async (tx) => {
        const remove = `
          delete from mcp_connections where id = $1 and ($2::text is null or user_id = $2) returning user_id as "user", server`;
        const params = [id, onlyUser(caller) ?? null];
        const [gone] = UUID.test(id) ? await tx.query<{ user: string; server: string }>(remove, params) : [];
        if (!gone) throw notFound("connection");
        tx.audit(caller.actor, "connection.delete", id, gone);
      }),
  }),
];

/** Whose connections the caller is limited to. An admin has everyone's. */
function onlyUser({ isAdmin, user, agent }: RouteCaller): string | undefined {
  // A connection serves all of its user's agents.
  if (agent) throw forbidden("A token that is limited to one agent cannot manage connections.");
  if (isAdmin) return undefined;
  if (!user) throw forbidden("Name the user whose connections these are.");
  return user.id;
}

export const personalData: PersonalData = {
  exports: { connections: (tenant, user) => everyRow((request) => listConnections(tenant, user, request)) },

  async erase(tx, user) {
    await tx.query("delete from mcp_consents where user_id = $1", [user]);
    const erased = await tx.query("delete from mcp_connections where user_id = $1 returning 1", [user]);
    return { erased: { connections: erased.length } };
  },
};
