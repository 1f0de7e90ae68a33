import type { Resealing } from "@arreio/contract";
import type { PageRequest, TenantRef } from "@arreio/runtime";
import type { Reseal, Resealed } from "@arreio/store";
import { sealed } from "../capabilities.ts";
import type { Services } from "../services.ts";
import { operatorSecretPlace, placeIn } from "../tenants/places.ts";

/** Puts all that a page of tenants has sealed under the present key. The first page also does the operator's own. */
export async function resealPage({ store, keyring }: Services, page: PageRequest) {
  const found: Pick<Resealing, "resealed" | "left"> = { resealed: 0, left: [] };
  const note = (tenant: string | null, { resealed, left }: Resealed) => {
    found.resealed += resealed;
    if (left > 0)
      found.left.push({ tenant, problem: `${left} of its values are in use, or under a key that this server lacks.` });
  };
  const afresh: Reseal = (value, place) => {
    const text = keyring.open(value, place);
    return text === undefined ? undefined : keyring.seal(text, place);
  };
  const afreshIn =
    (tenant: TenantRef): Reseal =>
    (value, place) =>
      afresh(value, placeIn(tenant, place));

  const { id } = keyring.current;
  if (page.after === undefined) {
    const own = { table: "arreio.secrets", place: ({ name }: Record<string, string>) => operatorSecretPlace(name) };
    note(null, await store.reseal(undefined, [own], id, afresh));
  }
  const tenants = await store.tenants.list(page);
  for (const tenant of tenants.rows) {
    if (tenant.schemaVersion === store.migrations.tenantVersion)
      note(tenant.id, await store.reseal(tenant, sealed, id, afreshIn(tenant)));
    else found.left.push({ tenant: tenant.id, problem: "It has not been migrated to this release." });
  }
  return { ...found, tenants };
}
