import {
  artifact,
  artifactArguments,
  artifactLink,
  artifactListQuery,
  artifactResult,
  artifactSharing,
  newArtifactLink,
  page,
} from "@arreio/contract";
import { ADMIN_ROLE } from "@arreio/core";
import { forbidden, invalidField, pageRequest, publicPage, Refusal, route, UUID } from "@arreio/runtime";
import { z } from "zod";
import { isOwner, present, visible } from "./access.ts";
import { answerLive } from "./answer.ts";
import { holderOf, linkUrl } from "./links.ts";
import { deleteArtifact, listArtifacts, shareArtifact } from "./table.ts";

const about = { access: "member", tag: "artifacts" } as const;
const params = z.object({ id: z.string() });

export const routes = [
  route({
    ...about,
    method: "GET",
    path: "/artifacts",
    summary: "List the caller's artifacts and those shared with them, newest first",
    query: artifactListQuery,
    response: page(artifact),
    async handle({ query, caller, tenant }) {
      const request = pageRequest(query, UUID);
      const viewer = caller.isAdmin ? undefined : caller.user;
      const filter = { user: query.user, session: query.session, agent: caller.agent, viewer };
      const found = await tenant.transaction((tx) => listArtifacts(tx, filter, request));
      return publicPage(found, (row) => present(caller, row));
    },
  }),

  route({
    ...about,
    method: "GET",
    path: "/artifacts/:id",
    summary: "Read what is known of an artifact",
    params,
    response: artifact,
    handle: ({ params, caller, tenant }) =>
      tenant.transaction(async (tx) => present(caller, await visible(tx, caller, params.id))),
  }),

  route({
    ...about,
    method: "PUT",
    path: "/artifacts/:id/sharing",
    summary: "Replace whom an artifact is shared with",
    description: "Only its owner can. Viewers get its page, and run its queries with their own rights.",
    params,
    body: artifactSharing,
    response: artifact,
    handle: ({ params, body, caller, tenant }) =>
      tenant.transaction(async (tx) => {
        const found = await visible(tx, caller, params.id);
        if (!isOwner(caller, found)) throw forbidden("Only its owner can share an artifact.");
        const unknown = body.roles.findIndex((role) => role !== ADMIN_ROLE && !tenant.config.roles.has(role));
        if (unknown >= 0) throw invalidField(`roles[${unknown}]`, "is not a role of this tenant");

        const sharing = { roles: [...new Set(body.roles)], users: [...new Set(body.users)] };
        await shareArtifact(tx, found.id, sharing);
        tx.audit(caller.actor, "artifact.share", found.id, { roles: sharing.roles, users: sharing.users.length });
        return present(caller, { ...found, sharing });
      }),
  }),

  route({
    ...about,
    method: "POST",
    path: "/artifacts/:id/links",
    summary: "Mint a short-lived link, with which a browser sees an artifact as the caller's user",
    params,
    body: newArtifactLink,
    status: 201,
    response: artifactLink,
    handle: ({ params, body, caller, tenant }) =>
      tenant.transaction(async (tx) => {
        const { id } = await visible(tx, caller, params.id);
        const { user, agent } = caller;
        if (!user) throw new Refusal(403, "user_required", "Name the link's user, in the Arreio-User header.");
        tx.addUser(user.id);
        const link = { id, until: Date.now() + body.ttl, holder: await holderOf(tx, user, agent) };
        // A process that serves routes knows its address.
        const [url, frameUrl] = [linkUrl(tenant, link), linkUrl(tenant, link, "frame")] as [string, string];
        return { url, frameUrl, expiresAt: new Date(link.until).toISOString() };
      }),
  }),

  route({
    ...about,
    method: "POST",
    path: "/artifacts/:id/queries/:name",
    summary: "Run one of an artifact's queries, with the rights of the caller's user",
    description: "It passes the gate, and is in no journal.",
    params: params.extend({ name: z.string() }),
    body: artifactArguments,
    response: artifactResult,
    async handle({ params: { id, name }, body, caller, tenant, read }) {
      const found = await tenant.transaction((tx) => visible(tx, caller, id));
      return { result: await answerLive({ artifact: found, name, params: body.params }, caller, read) };
    },
  }),

  route({
    ...about,
    method: "DELETE",
    path: "/artifacts/:id",
    summary: "Delete an artifact",
    description: "Its links stop working. The call that published it stays in its session.",
    params,
    handle: ({ params, caller, tenant }) =>
      tenant.transaction(async (tx) => {
        const found = await visible(tx, caller, params.id);
        if (!isOwner(caller, found)) {
          if (!caller.isAdmin) throw forbidden("Only its owner or an admin can delete an artifact.");
          tx.audit(caller.actor, "artifact.delete", found.id);
        }
        await deleteArtifact(tx, found.id);
      }),
  }),
];
