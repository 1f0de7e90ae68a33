import type { ArtifactSharing } from "@arreio/contract";
import type { Json } from "@arreio/core";
import { type PageRequest, pageOf, type TenantTransaction, UUID } from "@arreio/runtime";
import type { Query } from "./queries.ts";

export interface Stored {
  id: string;
  sessionId: string;
  user: string;
  agent: string;
  title: string;
  queries: Record<string, Query>;
  sharing: ArtifactSharing;
  createdAt: Date | string;
}

/** The large parts, which are read only when they are needed. */
interface Content {
  html: string;
  snapshot: Record<string, Json>;
}

export interface Filter {
  user?: string;
  session?: string;
  agent?: string;
  /** Keeps to this user's own, and those shared with them. */
  viewer?: { id: string; roles: string[] };
}

const ABOUT = `id, session_id as "sessionId", user_id as "user", agent, title, queries, created_at as "createdAt",
  json_build_object('roles', shared_roles, 'users', shared_users) as sharing`;

export function sizeOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value));
}

/** Holds the user's row, so that calls at the same time cannot each find room. An erasure takes the session's first. */
export async function storedBy(
  tx: TenantTransaction,
  { id, sessionId, user }: Pick<Stored, "id" | "sessionId" | "user">,
) {
  tx.query("select from sessions where id = $1 for key share", [sessionId]);
  tx.query("select from users where id = $1 for no key update", [user]);
  const [stored] = await tx.query<{ count: number; bytes: number }>(
    "select count(*)::integer, coalesce(sum(size), 0)::float8 as bytes from artifacts where user_id = $1 and id <> $2",
    [user, id],
  );
  return stored ?? { count: 0, bytes: 0 };
}

export async function addArtifact(
  tx: TenantTransaction,
  { id, sessionId, user, agent, title, queries }: Omit<Stored, "sharing" | "createdAt">,
  { html, snapshot, size }: Content & { size: number },
): Promise<void> {
  await tx.query(
    `insert into artifacts (id, session_id, user_id, agent, size, title, html, queries, snapshot)
     values ($1, $2, $3, $4, $5, $6, $7, $8, $9) on conflict (id) do nothing`,
    [id, sessionId, user, agent, size, ...[title, html, queries, snapshot].map((part) => JSON.stringify(part))],
  );
}

export async function findArtifact(tx: TenantTransaction, id: string): Promise<Stored | undefined> {
  return UUID.test(id) ? (await tx.query<Stored>(`select ${ABOUT} from artifacts where id = $1`, [id]))[0] : undefined;
}

export async function contentOf<Part extends keyof Content>(tx: TenantTransaction, id: string, part: Part) {
  const [row] = await tx.query<Pick<Content, Part>>(`select ${part} from artifacts where id = $1`, [id]);
  return row?.[part];
}

/** Newest first. */
export async function listArtifacts(tx: TenantTransaction, filter: Filter, { limit, after }: PageRequest) {
  const { user, session, agent, viewer } = filter;
  const rows = await tx.query<Stored>(
    `select ${ABOUT} from artifacts
     where ($1::text is null or user_id = $1) and ($2::uuid is null or session_id = $2)
       and ($3::text is null or agent = $3) and ($4::uuid is null or id < $4)
       and ($5::text is null or user_id = $5 or shared_users @> array[$5] or shared_roles && $6::text[])
     order by id desc limit $7`,
    [user, session, agent, after, viewer?.id, viewer?.roles, limit + 1].map((value) => value ?? null),
  );
  return pageOf(rows, { limit }, ({ id }) => id);
}

export async function shareArtifact(tx: TenantTransaction, id: string, { roles, users }: ArtifactSharing) {
  await tx.query("update artifacts set shared_roles = $2, shared_users = $3 where id = $1", [id, roles, users]);
}

export async function deleteArtifact(tx: TenantTransaction, id: string): Promise<void> {
  await tx.query("delete from artifacts where id = $1", [id]);
}
