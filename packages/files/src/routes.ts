import { fileQuery, MAX_FILE_BYTES, page, type StoredFile, storedFile } from "@arreio/contract";
import {
  downloadRoute,
  forbidden,
  notFound,
  pageRequest,
  publicPage,
  Refusal,
  type RouteCaller,
  route,
  systemClock,
  type TenantAccess,
  type TenantTransaction,
  UUID,
  uploadRoute,
} from "@arreio/runtime";
import { z } from "zod";
import { whyNoRoom } from "./room.ts";
import { addFile, contentOf, deleteFile, findFile, listFiles } from "./table.ts";

const about = { access: "member", tag: "files" } as const;
const params = z.object({ id: z.string() });

export const routes = [
  uploadRoute({
    ...about,
    method: "POST",
    path: "/files",
    summary: "Upload a file, to name in a message's attachments",
    description: `At most ${MAX_FILE_BYTES} bytes. A file of any kind is kept, and one that cannot be read is reported by the run that reads it.`,
    maxBytes: MAX_FILE_BYTES,
    status: 201,
    response: storedFile,
    async handle({ body, caller, tenant, once }) {
      const fresh = systemClock.newId();
      const user = caller.user?.id;
      const add = async (tx: TenantTransaction) => {
        if (user !== undefined) await requireRoom(tenant, tx, user, body.content.length);
        await addFile(tx, fresh, user, body);
      };
      const id = await once(fresh, (receipt) => tenant.transaction(add, { receipt }));
      return tenant.transaction((tx) => owned(tx, caller, id));
    },
  }),

  route({
    ...about,
    method: "GET",
    path: "/files",
    summary: "List files, newest first",
    query: fileQuery,
    response: page(storedFile),
    async handle({ query, caller, tenant }) {
      // They include those that its user sent to other agents.
      if (caller.agent) throw forbidden("A token that is limited to one agent cannot list files.");
      const request = pageRequest(query, UUID);
      const user = query.user ?? (caller.isAdmin ? undefined : caller.user?.id);
      if (!maySee(caller, user)) return { data: [], nextCursor: null };
      return publicPage(await tenant.transaction((tx) => listFiles(tx, user, request)));
    },
  }),

  route({
    ...about,
    method: "GET",
    path: "/files/:id",
    summary: "Read what is known of a file",
    params,
    response: storedFile,
    handle: ({ params, caller, tenant }) => tenant.transaction((tx) => owned(tx, caller, params.id)),
  }),

  downloadRoute({
    ...about,
    method: "GET",
    path: "/files/:id/content",
    summary: "Download a file",
    params,
    handle: ({ params, caller, tenant }) =>
      tenant.transaction(async (tx) => {
        const file = await owned(tx, caller, params.id);
        const content = await contentOf(tx, file.id);
        if (!content) throw notFound("file");
        return { ...file, content };
      }),
  }),

  route({
    ...about,
    method: "DELETE",
    path: "/files/:id",
    summary: "Delete a file",
    description: "Text that a session or a collection has already taken from it stays there.",
    params,
    handle: ({ params, caller, tenant }) =>
      tenant.transaction(async (tx) => {
        const { id, user } = await owned(tx, caller, params.id);
        await deleteFile(tx, id);
        if (user !== caller.user?.id) tx.audit(caller.actor, "file.delete", id);
      }),
  }),
];

async function requireRoom(tenant: TenantAccess, tx: TenantTransaction, user: string, bytes: number): Promise<void> {
  tx.addUser(user);
  const why = await whyNoRoom(tenant, tx, user, bytes);
  if (why) throw new Refusal(409, "storage_full", why);
}

function maySee({ isAdmin, user }: RouteCaller, owner: string | null | undefined): boolean {
  return isAdmin || (user !== undefined && user.id === owner);
}

async function owned(tx: TenantTransaction, caller: RouteCaller, id: string): Promise<StoredFile> {
  const file = await findFile(tx, id);
  if (!file || !maySee(caller, file.user)) throw notFound("file");
  return file;
}
