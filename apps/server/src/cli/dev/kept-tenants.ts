import { existsSync } from "node:fs";
import { readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { Tenant } from "@arreio/client";
import { z } from "zod";

const entry = z.object({
  adminKey: z.string().optional(),
  /** A digest of each value as it was last loaded, which tells a changed file from an edit made through the API. */
  loaded: z.record(z.string(), z.string()),
});
const entries = z.record(z.string(), entry);

export type Entry = z.infer<typeof entry>;

/** What `dev` remembers of its tenants from one start to the next. */
export async function openKeptTenants(dataDir: string) {
  const file = join(dataDir, "dev-tenants.json");
  const kept = existsSync(file) ? await read(file) : {};
  return {
    /** A tenant that was made again, or is in another database, is not the same one. */
    entry({ id, createdAt }: Tenant): Entry {
      const key = `${id} ${createdAt}`;
      kept[key] ??= { loaded: {} };
      return kept[key];
    },
    async save(): Promise<void> {
      await writeFile(`${file}.new`, JSON.stringify(kept, null, 2), { mode: 0o600 });
      await rename(`${file}.new`, file);
    },
  };
}

async function read(file: string) {
  try {
    return entries.parse(JSON.parse(await readFile(file, "utf8")));
  } catch (cause) {
    throw new Error(`${file} cannot be read. Delete it to load the examples afresh, with new admin keys.`, { cause });
  }
}
