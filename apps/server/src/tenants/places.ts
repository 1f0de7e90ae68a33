import type { SealedTable, TenantRef } from "@arreio/runtime";

// A sealed value opens only in its place, so it is of no use when copied to another tenant, table or row.

export const placeIn = ({ uid }: TenantRef, place: string) => `${uid}/${place}`;

export const secretPlace = (tenant: TenantRef, name: string) => placeIn(tenant, ownSecret({ name }));

/** For what `TenantAccess.seal` makes, apart from the places of the tenant's secrets. */
export const sealedPlace = (place: string) => `sealed/${place}`;

export const credentialPlace = (id: string | undefined) => `credentials/${id}`;

export const operatorSecretPlace = (name: string | undefined) => `operator/secrets/${name}`;

const ownSecret: SealedTable["place"] = ({ name }) => `secrets/${name}`;

/** Every table of a tenant's that has sealed values, given the capabilities' own. */
export function sealedTables(ofCapabilities: SealedTable[]): SealedTable[] {
  const credentials: SealedTable = { table: "credentials", place: ({ id }) => credentialPlace(id) };
  const rest = [credentials, ...ofCapabilities].map(
    (sealed): SealedTable => ({ ...sealed, place: (row) => sealedPlace(sealed.place(row)) }),
  );
  return [{ table: "secrets", place: ownSecret }, ...rest];
}
