import { credential, newCredential, page, pageQuery, runCredentials, userId } from "@arreio/contract";
import { ADMIN_ROLE, name } from "@arreio/core";
import { forbidden, notFound, pageByName } from "@arreio/runtime";
import { z } from "zod";
import { sweepAt } from "../../privacy/retention.ts";
import type { Services } from "../../services.ts";
import { sealCredential, sealCredentials } from "../../tenants/credentials.ts";
import type { App, Caller } from "../access.ts";
import { noContent } from "../openapi.ts";
import { requireOwnVoice } from "../operations/start.ts";
import { idParams, ownedRun } from "../owned.ts";
import { presentCredential } from "../present.ts";

const config = { access: "backend" } as const;
const tags = ["credentials"];
const params = z.object({ id: userId });
const named = { tags, params: params.extend({ name }), response: { 204: noContent } };

export function credentialRoutes(app: App, services: Services): void {
  const { store, directory, runtime } = services;

  async function requireRight({ tenant, isAdmin, user }: Caller, id: string): Promise<void> {
    if (isAdmin) return;
    if (user && user.id !== id) throw forbidden("A user cannot reach another's credentials.");
    if ((await directory.user(tenant, id)).roles.includes(ADMIN_ROLE))
      throw forbidden("Only an admin can change an admin.");
  }

  app.put(
    "/users/:id/credentials/:name",
    {
      config,
      schema: {
        ...named,
        summary: "Set a user's own token, which is never read back",
        description: "The user's runs that wait for it go on. It is deleted once it has expired, or is turned down.",
        body: newCredential,
      },
    },
    async ({ caller, params: { id, name }, body }, reply) => {
      await requireRight(caller, id);
      const sealed = sealCredential(caller.tenant, name, body);
      await store.credentials.put(caller.tenant, id, sealed, (tx) => {
        if (sealed.expiresAt !== undefined) sweepAt(tx, Math.max(sealed.expiresAt, Date.now()));
        // Back ends renew these all day, and only the operator's doing is worth an entry.
        if (caller.credential === "operator") tx.audit(caller.actor, "credential.put", name, { user: id });
      });
      return reply.code(204).send();
    },
  );

  app.get(
    "/users/:id/credentials",
    {
      config,
      schema: {
        tags,
        summary: "List their names",
        params,
        querystring: pageQuery,
        response: { 200: page(credential) },
      },
    },
    async ({ caller, params, query }) => {
      await requireRight(caller, params.id);
      return pageByName((await store.credentials.list(caller.tenant, params.id)).map(presentCredential), query);
    },
  );

  app.delete(
    "/users/:id/credentials/:name",
    { config, schema: { ...named, summary: "Delete a user's token, also from their runs" } },
    async ({ caller, params: { id, name } }, reply) => {
      await requireRight(caller, id);
      if (!(await store.credentials.remove(caller.tenant, id, name))) throw notFound("credential");
      await store.admin(caller.tenant, caller.actor).note("credential.delete", name, { user: id });
      return reply.code(204).send();
    },
  );

  app.post(
    "/runs/:id/credentials",
    {
      config: { access: "member" },
      schema: {
        tags,
        summary: "Give a run fresh tokens of its user's",
        description: "If it waits for one, it goes on.",
        params: idParams,
        body: runCredentials,
        response: { 204: noContent },
      },
    },
    async ({ caller, params, body }, reply) => {
      const { tenant } = caller;
      const { id, sessionId, user } = await ownedRun(services, caller, params.id);
      requireOwnVoice(caller, user);
      await runtime.giveCredentials({ tenant, id: sessionId }, id, sealCredentials(tenant, body.credentials));
      return reply.code(204).send();
    },
  );
}
