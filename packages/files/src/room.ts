import type { TenantAccess, TenantTransaction } from "@arreio/runtime";
import { bytesPerUser } from "./config.ts";
import { megabytes } from "./limits.ts";
import { storedBy } from "./table.ts";

const MAX_FILES_PER_USER = 10_000;

/** Why a user cannot store so many more bytes, if they cannot. */
export async function whyNoRoom({ config }: TenantAccess, tx: TenantTransaction, user: string, bytes: number) {
  const maxBytes = bytesPerUser(config);
  const stored = await storedBy(tx, user);
  if (stored.files < MAX_FILES_PER_USER && stored.bytes + bytes <= maxBytes) return undefined;
  return `A user can store ${MAX_FILES_PER_USER} files and ${megabytes(maxBytes)}. Delete some files first.`;
}
