import { tenantId } from "@arreio/contract";
import { notFound } from "@arreio/runtime";
import { z } from "zod";
import type { Services } from "../services.ts";
import type { Tenant } from "../tenants/directory.ts";

export const tenantParams = z.object({ id: tenantId });

/** The tenant that an operator's route names in its path. It may be suspended. */
export async function namedTenant({ directory }: Services, id: string): Promise<Tenant> {
  const tenant = await directory.tenant(id);
  if (!tenant) throw notFound("tenant");
  return tenant;
}
