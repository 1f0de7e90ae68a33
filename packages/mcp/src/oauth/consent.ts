import { randomUUID } from "node:crypto";
import type { TenantAccess, ToolCall, ToolOutcome } from "@arreio/runtime";
import { type Challenge, Fault } from "../fault.ts";
import { documentFetch } from "../remote/fetch.ts";
import { type Account, type Authority, openJson, presentAccount, sealJson } from "./account.ts";
import { CALLBACK_PATH, CONNECT_PATH } from "./addresses.ts";
import { findAuthority } from "./authority.ts";
import { addConnection, type Grant } from "./connections.ts";

const CHANGED = "The server's settings have changed since this run began, so the account was not connected.";

/** A call's request for its user's consent, while that is open. */
export interface Consent {
  id: string;
  account: Account;
  authority: Authority;
}

/** Has a call wait, with a link for its user. What can fail before the user is needed fails here. */
export async function askConsent(call: ToolCall, account: Account, challenge: Challenge): Promise<ToolOutcome> {
  const { tenant, user, server, binding, oauth } = account;
  const redirectUrl = tenant.pageUrl(CALLBACK_PATH);
  if (!redirectUrl) throw new Fault("Connecting an account needs the server's ARREIO_PUBLIC_URL, which is not set.");
  if (presentAccount(tenant, user, server)?.binding !== binding) throw new Fault(CHANGED);
  const authority = await findAuthority(account, challenge, redirectUrl, documentFetch(call.http, call.signal));

  const id = randomUUID();
  await tenant.transaction(async (tx) => {
    await tx.query("delete from mcp_consents where call_id = $1 or (user_id = $2 and expires_at < now())", [
      call.id,
      user,
    ]);
    await tx.query(
      `insert into mcp_consents (id, call_id, user_id, server, binding, sealed, expires_at)
       values ($1, $2, $3, $4, $5, $6, now() + $7 * interval '1 millisecond')`,
      [id, call.id, user, server, binding, sealJson(tenant, authority, "consent", id), oauth.timeout],
    );
  });
  const url = tenant.pageUrl(`${CONNECT_PATH}/${sealJson(tenant, { id }, "link")}`) as string;
  return { type: "wait", for: { kind: "consent", url }, timeoutMs: oauth.timeout };
}

export async function consentOfLink(tenant: TenantAccess, link: string): Promise<Consent | undefined> {
  const opened = openJson<{ id: string }>(tenant, link, "link");
  return opened && findConsent(tenant, opened.id);
}

/** One that the config has left behind is refused here, so that its call waits no longer. */
export async function findConsent(tenant: TenantAccess, id: string): Promise<Consent | undefined> {
  const [row] = await tenant.transaction((tx) =>
    tx.query<Pick<Account, "user" | "server" | "binding"> & { sealed: string }>(
      `select user_id as "user", server, binding, sealed from mcp_consents where id = $1 and expires_at > now()`,
      [id],
    ),
  );
  if (!row) return undefined;
  const account = presentAccount(tenant, row.user, row.server);
  const authority = openJson<Authority>(tenant, row.sealed, "consent", id);
  if (authority && account?.binding === row.binding) return { id, account, authority };
  await refuseConsent(tenant, id, CHANGED);
  return undefined;
}

/** True for the first answer alone. A code that is exchanged twice may have its tokens revoked. */
export async function claimAnswer(tenant: TenantAccess, id: string): Promise<boolean> {
  const claim = "update mcp_consents set answered = true where id = $1 and not answered returning 1";
  return (await tenant.transaction((tx) => tx.query(claim, [id]))).length > 0;
}

export function refuseConsent(tenant: TenantAccess, id: string, why: string): Promise<void> {
  return tenant.transaction(async (tx) => {
    const [row] = await tx.query<{ call_id: string }>("delete from mcp_consents where id = $1 returning call_id", [id]);
    if (row) tx.settleConsent(row.call_id, why);
  });
}

/** Stores the tokens, and wakes every call that waits for this account. False, if the user has been erased. */
export function giveConsent({ account }: Consent, grant: Grant, scopes: string[]): Promise<boolean> {
  const { tenant, user, server, binding } = account;
  return tenant.transaction(async (tx) => {
    // The user's row first, as an erasure locks it.
    await tx.query("select from users where id = $1 for key share", [user]);
    const waiting = await tx.query<{ call_id: string }>(
      "delete from mcp_consents where user_id = $1 and server = $2 and binding = $3 returning call_id",
      [user, server, binding],
    );
    if (waiting.length === 0) return false;
    const id = await addConnection(tx, account, grant, scopes);
    tx.audit(`user:${user}`, "connection.create", id, { user, server });
    for (const { call_id } of waiting) tx.settleConsent(call_id);
    return true;
  });
}
