import { createdKey, key, newKey, newTicket, newToken, page, pageQuery, ticket, token } from "@arreio/contract";
import { ADMIN_ROLE } from "@arreio/core";
import { forbidden, invalidField, notFound, pageRequest, publicPage, UUID } from "@arreio/runtime";
import type { Services } from "../../services.ts";
import { mintToken } from "../../tenants/keys.ts";
import { mintTicket } from "../../tenants/tickets.ts";
import type { App } from "../access.ts";
import { onceFor } from "../idempotency.ts";
import { mintOnce } from "../minting.ts";
import { noContent } from "../openapi.ts";
import { idParams } from "../owned.ts";

const config = { access: "admin" } as const;
const tags = ["keys and tokens"];

export function keyRoutes(app: App, { store, keyring, directory }: Services): void {
  app.post(
    "/keys",
    { config, schema: { tags, summary: "Create a key", body: newKey, response: { 201: createdKey } } },
    async (request, reply) => {
      const { tenant, actor } = request.caller;
      const { kind } = request.body;
      const { id, key } = await mintOnce(request, keyring, tenant.id, (minted, receipt) =>
        store.admin(tenant, actor).createKey({ ...minted, kind }, receipt),
      );
      return reply.code(201).send({ id, kind, key });
    },
  );

  app.get(
    "/keys",
    { config, schema: { tags, summary: "List keys", querystring: pageQuery, response: { 200: page(key) } } },
    async ({ caller, query }) =>
      publicPage(await store.records(caller.tenant).keys(pageRequest(query, UUID)), (row) => ({
        id: row.id,
        kind: row.kind,
        createdAt: row.createdAt.toISOString(),
        revokedAt: row.revokedAt?.toISOString() ?? null,
      })),
  );

  app.delete(
    "/keys/:id",
    { config, schema: { tags, summary: "Revoke a key", params: idParams, response: { 204: noContent } } },
    async ({ caller, params }, reply) => {
      if (!(await store.admin(caller.tenant, caller.actor).revokeKey(params.id))) throw notFound("key");
      return reply.code(204).send();
    },
  );

  app.post(
    "/tokens",
    {
      config: { access: "backend" },
      schema: { tags, summary: "Mint a user's token, for a browser", body: newToken, response: { 201: token } },
    },
    async (request, reply) => {
      const { tenant, actor, isAdmin, user: acting } = request.caller;
      const { user, agent, ttl } = request.body;
      const forAdmin = (await directory.user(tenant, user)).roles.includes(ADMIN_ROLE);
      if (!isAdmin && forAdmin) throw forbidden("Only an admin can mint an admin's token.");
      if (!isAdmin && acting && acting.id !== user) throw forbidden("A user cannot mint another user's token.");
      if (agent && !tenant.config.agents.has(agent)) throw invalidField("agent", "is not an agent of this tenant");

      // A token's expiry is in whole seconds.
      const expiry = new Date(Math.ceil((Date.now() + ttl) / 1000) * 1000).toISOString();
      const expiresAt = await onceFor(request)(expiry, async (receipt) => {
        // Ordinary tokens are minted all day, and cost no write.
        if (!receipt && !forAdmin && request.caller.credential !== "operator") return;
        await store
          .admin(tenant, actor)
          .note("token.create", user, { expiresAt: expiry, agent: agent ?? null }, receipt);
      });
      const epoch = (await directory.erasure(tenant, user))?.epoch;
      const claims = { tenant, user, agent, byAdmin: isAdmin, epoch, expiresAt: Date.parse(expiresAt) };
      return reply.code(201).send({ token: await mintToken(keyring, claims), expiresAt });
    },
  );

  app.post(
    "/tickets",
    {
      config: { access: "member" },
      schema: {
        tags,
        summary: "Mint a ticket, for an EventSource or a WebSocket",
        description: "It opens one address with the caller's own rights, so that no key or token has to be in a URL.",
        body: newTicket,
        response: { 201: ticket },
      },
    },
    async ({ body: { sessionId, runId, ttl }, proof }, reply) => {
      const owner = sessionId ? `sessions/${sessionId}` : runId && `runs/${runId}`;
      const path = owner ? `/v1/${owner}/events` : "/v1/ws";
      const expiresAt = Math.min(Date.now() + ttl, proof.type === "token" ? proof.expiresAt : Infinity);
      const ticket = mintTicket(keyring, path, proof, expiresAt);
      return reply
        .code(201)
        .send({ ticket, path: `${path}?ticket=${ticket}`, expiresAt: new Date(expiresAt).toISOString() });
    },
  );
}
