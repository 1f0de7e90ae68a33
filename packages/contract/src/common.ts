import { type Json, jsonObject, name } from "@arreio/core";
import { z } from "zod";

export const MAX_BODY_BYTES = 4 * 1024 * 1024;
/** Chat clients send their whole history, with its files. */
export const MAX_CHAT_BODY_BYTES = 16 * 1024 * 1024;
export const MAX_CONFIG_BYTES = 2 * 1024 * 1024;
export const MAX_MESSAGE_CHARS = 500_000;
export const MAX_ATTACHMENTS = 10;
export const MAX_METADATA_BYTES = 16 * 1024;
export const MAX_PAGE_SIZE = 500;

export const timestamp = z.iso.datetime();

export const json = z.unknown() as z.ZodType<Json, unknown>;

export const userId = z
  .string()
  .max(200)
  .refine((id) => id.isWellFormed() && /^[^\p{Cc}\s](?:\P{Cc}*[^\p{Cc}\s])?$/u.test(id), {
    error: "must be 1 to 200 characters, with no control characters and no space at either end",
  });

export const metadata = jsonObject.refine(
  (value) => new TextEncoder().encode(JSON.stringify(value)).length <= MAX_METADATA_BYTES,
  {
    error: `must be at most ${MAX_METADATA_BYTES} bytes as JSON`,
  },
);

const MAX_METADATA_FILTERS = 10;
export const metadataFilter = z
  .record(z.string(), z.string({ error: "must be given once, as text" }), {
    error: "must be given as metadata.KEY=VALUE",
  })
  .refine((given) => Object.keys(given).length <= MAX_METADATA_FILTERS, `can have at most ${MAX_METADATA_FILTERS} keys`)
  .describe("Only sessions whose metadata has these values. In a query: metadata.KEY=VALUE.");

export const textFilter = z
  .string()
  .min(1)
  .max(200)
  .describe("Only those with this in a message of their user's, in any case.");

export const nameParams = z.object({ name });

export const pageQuery = z.object({
  limit: z.coerce.number().int().min(1).max(MAX_PAGE_SIZE).default(100),
  cursor: z.string().max(2_000).optional(),
});

export function page<Item extends z.ZodType>(item: Item) {
  return z.object({ data: z.array(item), nextCursor: z.string().nullable() });
}

export type Page<Item> = { data: Item[]; nextCursor: string | null };

export const problem = z
  .object({
    type: z.string(),
    title: z.string(),
    status: z.int(),
    code: z.string().describe("Stable, for programs to branch on."),
    detail: z.string(),
    errors: z.array(z.object({ path: z.string(), message: z.string(), line: z.int().optional() })).optional(),
  })
  .meta({ id: "Problem", description: "An RFC 9457 problem document." });
export type Problem = z.infer<typeof problem>;
