import type { Connection } from "@arreio/contract";
import {
  type Page,
  type PageRequest,
  pageOf,
  systemClock,
  type TenantAccess,
  type TenantTransaction,
} from "@arreio/runtime";
import { type Account, type Authority, openJson, sealJson } from "./account.ts";

export interface Grant {
  authority: Authority;
  accessToken: string;
  refreshToken?: string;
  /** A little before the access token expires. */
  renewAt?: number;
}

/** `sealed` changes with every refresh, and so is its version. */
export type Held = { id: string; sealed: string; scopes: string[]; grant: Grant };

const placeOf = ({ user, server, binding }: Account) => ["connection", user, server, binding];

export async function findConnection(account: Account): Promise<Held | undefined> {
  const { tenant, user, server } = account;
  const [row] = await tenant.transaction((tx) =>
    tx.query<Omit<Held, "grant">>("select id, sealed, scopes from mcp_connections where user_id = $1 and server = $2", [
      user,
      server,
    ]),
  );
  // It opens only under the binding that it was sealed for.
  const grant = row && openJson<Grant>(tenant, row.sealed, ...placeOf(account));
  return grant && { ...row, grant };
}

/** Takes the place of the user's earlier one. Returns its id. */
export async function addConnection(tx: TenantTransaction, account: Account, grant: Grant, scopes: string[]) {
  const { tenant, user, server, url, binding } = account;
  const id = systemClock.newId();
  const issuer = new URL(grant.authority.metadata.issuer).href.replace(/\/$/, "");
  await tx.query(
    `insert into mcp_connections (id, user_id, server, url, issuer, scopes, sealed, binding)
     values ($1, $2, $3, $4, $5, $6, $7, $8)
     on conflict (user_id, server) do update
     set id = $1, url = $4, issuer = $5, scopes = $6, sealed = $7, binding = $8, refreshing_until = null, created_at = now()`,
    [
      id,
      user,
      server,
      url.origin + url.pathname,
      issuer,
      scopes,
      sealJson(tenant, grant, ...placeOf(account)),
      binding,
    ],
  );
  return id;
}

/** Takes the sole right to spend this version's refresh token, unless another has it. */
export async function claimRefresh({ tenant }: Account, { id, sealed }: Held, ms: number): Promise<boolean> {
  const claim = `
    update mcp_connections set refreshing_until = now() + $3 * interval '1 millisecond'
    where id = $1 and sealed = $2 and (refreshing_until is null or refreshing_until < now()) returning 1`;
  return (await tenant.transaction((tx) => tx.query(claim, [id, sealed, ms]))).length > 0;
}

/** Gives that right up. With no `grant` there is nothing left to use, and the connection ends. */
export async function endRefresh(account: Account, { id, sealed }: Held, grant: Grant | undefined): Promise<void> {
  const { tenant } = account;
  await tenant.transaction((tx) =>
    grant
      ? tx.query("update mcp_connections set sealed = $3, refreshing_until = null where id = $1 and sealed = $2", [
          id,
          sealed,
          sealJson(tenant, grant, ...placeOf(account)),
        ])
      : tx.query("delete from mcp_connections where id = $1 and sealed = $2", [id, sealed]),
  );
}

/** Newest first. With no `user`, everyone's. */
export async function listConnections(
  tenant: TenantAccess,
  user: string | undefined,
  page: PageRequest,
): Promise<Page<Connection>> {
  const rows = await tenant.transaction((tx) =>
    tx.query<Omit<Connection, "createdAt"> & { createdAt: Date }>(
      `select id, user_id as "user", server, url, issuer, scopes, created_at as "createdAt" from mcp_connections
       where ($1::text is null or user_id = $1) and ($2::uuid is null or id < $2) order by id desc limit $3`,
      [user ?? null, page.after ?? null, page.limit + 1],
    ),
  );
  const shown = rows.map((row) => ({ ...row, createdAt: new Date(row.createdAt).toISOString() }));
  return pageOf(shown, page, ({ id }) => id);
}
