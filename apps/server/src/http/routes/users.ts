import { Readable } from "node:stream";
import { erasureReceipt, me, page, user, userChange, userExport, userId, userQuery } from "@arreio/contract";
import { ADMIN_ROLE } from "@arreio/core";
import { forbidden, invalidField, notFound, pageRequest, publicPage, TEXT } from "@arreio/runtime";
import type { UserRow } from "@arreio/store";
import { z } from "zod";
import { eraseUser } from "../../privacy/erase.ts";
import { exportUser } from "../../privacy/export.ts";
import type { Services } from "../../services.ts";
import type { App, Caller } from "../access.ts";
import { staffedAgents } from "../owned.ts";

const tags = ["users"];
const params = z.object({ id: userId });

export function userRoutes(app: App, services: Services): void {
  const { store, directory } = services;

  app.get(
    "/me",
    { config: { access: "anyone" }, schema: { tags, summary: "See who the caller is", response: { 200: me } } },
    async ({ caller }) => ({
      tenant: caller.tenant.id,
      credential: caller.credential,
      user: caller.user?.id ?? null,
      roles: [...(caller.user?.roles ?? [])],
      admin: caller.isAdmin,
      staffOf: staffedAgents(caller),
    }),
  );

  app.put(
    "/users/:id",
    {
      config: { access: "backend" },
      schema: {
        tags,
        summary: "Create or change a user",
        description: "What the body leaves out stays as it is. A service key cannot set roles.",
        params,
        body: userChange,
        response: { 200: user },
      },
    },
    async ({ caller, params: { id }, body }) => {
      const { tenant, actor } = caller;
      if (!caller.isAdmin) {
        if (body.roles) throw forbidden("Only an admin can set roles.");
        if (caller.user) throw forbidden("A user cannot set attributes or identities. Leave out Arreio-User.");
        if ((await directory.user(tenant, id)).roles.includes(ADMIN_ROLE))
          throw forbidden("Only an admin can change an admin.");
      }
      const unknown = body.roles?.findIndex((role) => role !== ADMIN_ROLE && !tenant.config.roles.has(role)) ?? -1;
      // Before the first config there is nothing to check against, and a role that no config defines grants nothing.
      if (unknown >= 0 && tenant.config.version > 0)
        throw invalidField(`roles.${unknown}`, "is not a role of this tenant");
      return present(await store.admin(tenant, actor).putUser(id, body), caller);
    },
  );

  app.get(
    "/users",
    {
      config: { access: "admin" },
      schema: { tags, summary: "List users", querystring: userQuery, response: { 200: page(user) } },
    },
    async ({ caller, query }) =>
      publicPage(await store.records(caller.tenant).users(query.prefix, pageRequest(query, TEXT)), (row) =>
        present(row, caller),
      ),
  );

  app.get(
    "/users/:id",
    { config: { access: "admin" }, schema: { tags, summary: "Read a user", params, response: { 200: user } } },
    async ({ caller, params }) => {
      const row = await store.records(caller.tenant).user(params.id);
      if (!row) throw notFound("user");
      return present(row, caller);
    },
  );

  app.get(
    "/users/:id/export",
    {
      config: { access: "member" },
      schema: {
        tags,
        summary: "Export all that is kept about a user",
        description: "Users can export themselves.",
        params,
        response: { 200: userExport },
      },
    },
    async ({ caller, params: { id } }, reply) => {
      const mayRead = caller.isAdmin || (caller.user?.id === id && !caller.agent);
      const row = mayRead && (await store.records(caller.tenant).user(id));
      if (!row) throw notFound("user");
      await store.admin(caller.tenant, caller.actor).note("user.export", id);
      const document = Readable.from(exportUser(services, caller, present(row, caller)), { objectMode: false });
      // A stream is sent as it is, with no check against the schema.
      return reply.type("application/json").send(document as never);
    },
  );

  app.delete(
    "/users/:id",
    {
      config: { access: "admin" },
      schema: {
        tags,
        summary: "Erase a user",
        description: "Stops their runs, ends their tokens, and deletes all that is theirs.",
        params,
        response: { 200: erasureReceipt },
      },
    },
    async ({ caller, params }) => {
      const receipt = await eraseUser(services, caller, params.id);
      if (!receipt) throw notFound("user");
      return receipt;
    },
  );
}

function present(row: UserRow, { tenant }: Caller) {
  return { ...row, roles: row.roles ?? tenant.config.defaultRoles, createdAt: row.createdAt.toISOString() };
}
