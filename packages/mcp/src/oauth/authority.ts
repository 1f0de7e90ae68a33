import { canonicalJson, digest } from "@arreio/core";
import { HttpError, reveal, type TenantAccess } from "@arreio/runtime";
import {
  type AuthorizationServerMetadata,
  checkResourceAllowed,
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
  type FetchLike,
  type OAuthClientInformationMixed,
  registerClient,
} from "@modelcontextprotocol/client";
import { type Challenge, Fault } from "../fault.ts";
import { SCOPE } from "../schema.ts";
import { type Account, type Authority, openJson, sealJson } from "./account.ts";
import { findConnection } from "./connections.ts";

/** An authorization server that has forgotten a client tells only the browser, so new consents get a new one daily. */
const REGISTRATION_MS = 24 * 3_600_000;
const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];
const OFFLINE = "offline_access";

/** Follows a server's challenge to whoever issues its tokens, and makes sure of a client there. */
export async function findAuthority(
  account: Account,
  challenge: Challenge,
  redirectUrl: string,
  fetchFn: FetchLike,
): Promise<Authority> {
  const { url, oauth } = account;
  requireTls(url.href);
  const headers = { "www-authenticate": challenge.header };
  const { resourceMetadataUrl, scope } = extractWWWAuthenticateParams(new Response(null, { headers }));
  const described = await discoverOAuthProtectedResourceMetadata(url, { resourceMetadataUrl }, fetchFn).catch(
    orFault("The server does not say who issues its tokens (protected resource metadata)."),
  );
  const { resource, authorization_servers: issuers = [] } = described;
  // A token for another resource would let this server act as the user there.
  if (!checkResourceAllowed({ requestedResource: url, configuredResource: resource }))
    throw new Fault("The server asks for tokens that are meant for another address.");
  const issuer = oauth.issuer ?? issuers[0];
  if (!issuer) throw new Fault("The server names no authorization server. Set oauth.issuer.");
  const metadata = await metadataOf(issuer, fetchFn);

  // A demand for more rights adds to those that the user has given, unless the config says which to ask for.
  const wantsMore = challenge.status === 403;
  if (wantsMore && scopesIn(scope).some((one) => oauth.scopes?.includes(one) === false))
    throw new Fault("The server wants a scope that is not in oauth.scopes.");
  const given = (wantsMore && (await findConnection(account))?.scopes) || [];
  const wanted = oauth.scopes ?? [...given, ...scopesIn(scope ?? described.scopes_supported?.join(" "))];
  const offline = wanted.length > 0 && metadata.scopes_supported?.includes(OFFLINE) ? [OFFLINE] : [];
  const scopes = [...new Set([...wanted, ...offline])];

  const terms = { metadata, resource, redirectUrl, scopes };
  if (oauth.clientId) return { ...terms, client: { client_id: oauth.clientId } };
  return { ...terms, ...(await registered(account.tenant, terms, fetchFn)) };
}

/** With its secret as it is now, if that is in the config. */
export function clientOf({ tenant, oauth }: Account, { client }: Authority): OAuthClientInformationMixed {
  if (!oauth.clientSecret) return client;
  try {
    return { ...client, client_secret: reveal(tenant.secrets, oauth.clientSecret).trim() };
  } catch (error) {
    throw new Fault((error as Error).message);
  }
}

export async function forgetClient(tenant: TenantAccess, { registration }: Authority): Promise<void> {
  if (registration)
    await tenant.transaction((tx) => tx.query("delete from mcp_clients where key = $1", [registration]));
}

export function scopesIn(text = ""): string[] {
  return text.split(" ").filter((scope) => SCOPE.test(scope));
}

async function metadataOf(issuer: string, fetchFn: FetchLike): Promise<AuthorizationServerMetadata> {
  requireTls(issuer);
  const unusable = "The authorization server has no valid metadata under its own name.";
  const metadata = await discoverAuthorizationServerMetadata(issuer, { fetchFn }).catch(orFault(unusable));
  if (!metadata) throw new Fault(unusable);
  if (
    !metadata.code_challenge_methods_supported?.includes("S256") ||
    !metadata.response_types_supported.includes("code")
  )
    throw new Fault("The authorization server does not offer codes with PKCE (S256).");
  for (const endpoint of [metadata.authorization_endpoint, metadata.token_endpoint]) requireTls(endpoint);
  return metadata;
}

async function registered(
  tenant: TenantAccess,
  { metadata, redirectUrl, scopes }: Omit<Authority, "client">,
  fetchFn: FetchLike,
): Promise<Pick<Authority, "client" | "registration">> {
  const key = digest(canonicalJson([metadata.issuer, redirectUrl, scopes]));
  const [row] = await tenant.transaction((tx) =>
    tx.query<{ sealed: string }>("select sealed from mcp_clients where key = $1 and expires_at > now()", [key]),
  );
  const known = row && openJson<OAuthClientInformationMixed>(tenant, row.sealed, "client", key);
  if (known) return { client: known, registration: key };

  if (!metadata.registration_endpoint)
    throw new Fault("The authorization server does not register clients. Set oauth.clientId.");
  requireTls(metadata.registration_endpoint);
  const methods = metadata.token_endpoint_auth_methods_supported;
  const clientMetadata = {
    client_name: `Arreio (${tenant.id})`,
    redirect_uris: [redirectUrl],
    application_type: redirectUrl.startsWith("https:") ? "web" : "native",
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: ["client_secret_basic", "client_secret_post", "none"].find((one) =>
      methods?.includes(one),
    ),
    scope: scopes.join(" ") || undefined,
  };
  const client = await registerClient(metadata.issuer, { metadata, clientMetadata, fetchFn }).catch(
    orFault("The authorization server refused to register a client. Set oauth.clientId."),
  );
  const expiresAt = Math.min(Date.now() + REGISTRATION_MS, (client.client_secret_expires_at || Infinity) * 1000);
  await tenant.transaction(async (tx) => {
    await tx.query("delete from mcp_clients where expires_at < now()");
    await tx.query(
      "insert into mcp_clients values ($1, $2, $3) on conflict (key) do update set sealed = $2, expires_at = $3",
      [key, sealJson(tenant, client, "client", key), new Date(expiresAt).toISOString()],
    );
  });
  return { client, registration: key };
}

function requireTls(address: string): void {
  const url = URL.parse(address);
  if (url?.protocol === "https:" || (url?.protocol === "http:" && LOOPBACK.includes(url.hostname))) return;
  throw new Fault("OAuth needs https at the server and at its authorization server, unless they are on localhost.");
}

/** The SDK's own errors quote what the server sent. */
function orFault(message: string): (error: unknown) => never {
  return (error) => {
    throw error instanceof HttpError || error instanceof Fault ? error : new Fault(message);
  };
}
