import { name } from "@arreio/core";
import { z } from "zod";
import { timestamp } from "./common.ts";

const MAX_CREDENTIAL_CHARS = 16_384;
const MAX_CREDENTIALS_PER_RUN = 10;

const value = z.string().trim().min(1).max(MAX_CREDENTIAL_CHARS);

export const newCredential = z.strictObject({
  value,
  expiresAt: z.iso
    .datetime({ offset: true })
    .refine((text) => /^[2-8]/.test(text), "must be within the years 2000 to 8999")
    .describe("For a JWT, its exp, if left out.")
    .optional(),
});

export const credentials = z
  .record(name, z.union([value, newCredential], { error: "must be a token, or { value, expiresAt? }" }))
  .refine(
    (given) => Object.keys(given).length <= MAX_CREDENTIALS_PER_RUN,
    `can have at most ${MAX_CREDENTIALS_PER_RUN} entries`,
  )
  .describe("The user's own tokens, by name. They are never read back, and are deleted when the run ends.");

export const runCredentials = z.strictObject({ credentials });
export const credential = z.object({ name: z.string(), expiresAt: timestamp.nullable() }).meta({ id: "Credential" });

export type NewCredential = z.input<typeof newCredential>;
export type RunCredentials = z.input<typeof credentials>;
export type Credential = z.infer<typeof credential>;
