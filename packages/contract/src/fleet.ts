import { jsonObject, name } from "@arreio/core";
import { z } from "zod";
import { baseRef } from "./admin.ts";
import { pageQuery, timestamp } from "./common.ts";
import { usageExportQuery, usageFigures } from "./usage.ts";

const document = z.record(z.string(), z.unknown());
const paths = z.array(z.string());

export const baseHead = baseRef
  .extend({ createdAt: timestamp, tenants: z.int().describe("How many are on it.") })
  .meta({ id: "BaseHead" });
export const base = baseRef.extend({ createdAt: timestamp, config: document }).meta({ id: "Base" });
export const storedBase = z.object({ version: z.int().describe("In a dry run, the newest as it stands, or 0.") });

const version = z.int32().positive();
export const rebase = z
  .strictObject({
    name,
    version: version.describe("The newest, if left out.").optional(),
    asOf: version.describe("In place of version: the base as this version of the tenant's config had it.").optional(),
  })
  .refine(({ version, asOf }) => !(version && asOf), { path: ["asOf"], error: "cannot stand beside version" });
export const rebased = z.object({
  version: z.int().describe("Of the tenant's config."),
  base: baseRef,
  before: z.object({ version: z.int(), base: baseRef.nullable() }),
});

export const basePreviewRequest = z.strictObject({ name, config: jsonObject.describe("The base. It is not stored.") });
export const basePreview = z.object({
  resolved: document.describe("The base with the tenant's overrides."),
  changed: paths.describe("The keys at which that differs from the tenant's present config."),
  overridden: paths.describe("The keys that the base changes, and where the tenant's own value stands."),
});

export const fleetUsageExportQuery = usageExportQuery.omit({ user: true, groupBy: true });
export const fleetUsageQuery = pageQuery.extend(fleetUsageExportQuery.omit({ decimal: true }).shape);
export const tenantUsage = z
  .object({
    tenant: z.string(),
    ...usageFigures.shape,
    evalCostUsd: z
      .number()
      .describe("What its evals cost in those days, whatever the agent and model. Not in costUsd."),
  })
  .meta({ id: "TenantUsage" });

export const resealing = z.object({
  resealed: z.int(),
  left: z
    .array(z.object({ tenant: z.string().nullable().describe("Null for the operator's own."), problem: z.string() }))
    .describe("Where something is still under another key."),
  nextCursor: z.string().nullable(),
});

export type BaseHead = z.infer<typeof baseHead>;
export type Base = z.infer<typeof base>;
export type Rebase = z.input<typeof rebase>;
export type Rebased = z.infer<typeof rebased>;
export type BasePreviewRequest = z.input<typeof basePreviewRequest>;
export type BasePreview = z.infer<typeof basePreview>;
export type FleetUsageFilter = Omit<z.input<typeof fleetUsageExportQuery>, "decimal">;
export type TenantUsage = z.infer<typeof tenantUsage>;
export type Resealing = z.infer<typeof resealing>;
