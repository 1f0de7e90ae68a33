import type { StoredFile } from "@arreio/contract";
import type { Attachment } from "@arreio/core";
import { type PageRequest, pageOf, type TenantTransaction, type Transfer, UUID } from "@arreio/runtime";

// Content travels as Base64, which Node converts natively. The drivers' own form for bytes is hex, done in JavaScript.

const ABOUT = `id, name, type, length(content) as size, user_id as "user", created_at as "createdAt"`;

type Row = Omit<StoredFile, "createdAt"> & { createdAt: Date | string };

function present(row: Row): StoredFile {
  return { ...row, createdAt: new Date(row.createdAt).toISOString() };
}

export async function addFile(tx: TenantTransaction, id: string, user: string | undefined, file: Transfer) {
  await tx.query("insert into files (id, user_id, name, type, content) values ($1, $2, $3, $4, decode($5, 'base64'))", [
    id,
    user ?? null,
    file.name,
    file.type,
    file.content.toString("base64"),
  ]);
}

/** Holds the user's row, so that uploads at the same time cannot each find room. */
export async function storedBy(tx: TenantTransaction, user: string): Promise<{ files: number; bytes: number }> {
  tx.query("select from users where id = $1 for no key update", [user]);
  const [stored] = await tx.query<{ files: number; bytes: number }>(
    "select count(*)::integer as files, coalesce(sum(length(content)), 0)::float8 as bytes from files where user_id = $1",
    [user],
  );
  return stored ?? { files: 0, bytes: 0 };
}

export async function findFile(tx: TenantTransaction, id: string): Promise<StoredFile | undefined> {
  const [row] = await byId<Row>(tx, ABOUT, id);
  return row && present(row);
}

/** Newest first. */
export async function listFiles(tx: TenantTransaction, user: string | undefined, { limit, after }: PageRequest) {
  const rows = await tx.query<Row>(
    `select ${ABOUT} from files where ($1::text is null or user_id = $1) and ($2::uuid is null or id < $2)
     order by id desc limit $3`,
    [user ?? null, after ?? null, limit + 1],
  );
  return pageOf(rows.map(present), { limit }, ({ id }) => id);
}

/** In the order of `ids`, and each once. */
export function findAttachments(tx: TenantTransaction, user: string, ids: string[]): Promise<Attachment[]> {
  return tx.query<Attachment>(
    "select id, name from files where user_id = $1 and id = any($2::uuid[]) order by array_position($2::uuid[], id)",
    [user, ids.filter((id) => UUID.test(id))],
  );
}

export async function contentOf(tx: TenantTransaction, id: string): Promise<Buffer | undefined> {
  const [row] = await byId<{ base64: string }>(tx, "encode(content, 'base64') as base64", id);
  return row && Buffer.from(row.base64, "base64");
}

export async function keptText(tx: TenantTransaction, id: string) {
  const [row] = await byId<Attachment & { text: string | null }>(tx, "id, name, text", id);
  return row;
}

export async function keepText(tx: TenantTransaction, id: string, text: string): Promise<void> {
  await tx.query("update files set text = $2 where id = $1", [id, text]);
}

export async function deleteFile(tx: TenantTransaction, id: string): Promise<void> {
  await tx.query("delete from files where id = $1", [id]);
}

async function byId<Found>(tx: TenantTransaction, columns: string, id: string): Promise<Found[]> {
  return UUID.test(id) ? tx.query<Found>(`select ${columns} from files where id = $1`, [id]) : [];
}
