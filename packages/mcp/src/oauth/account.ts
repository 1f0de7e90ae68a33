import { canonicalJson, digest, resolveUrl } from "@arreio/core";
import type { SealedTable, TenantAccess } from "@arreio/runtime";
import type { AuthorizationServerMetadata, OAuthClientInformationMixed } from "@modelcontextprotocol/client";
import type { McpSpec, OAuthSpec } from "../schema.ts";

/** One user at one server, as some version of the config describes it. */
export interface Account {
  tenant: TenantAccess;
  user: string;
  /** The tool's name in the config. */
  server: string;
  url: URL;
  oauth: OAuthSpec;
  /** What the user agreed to. Tokens and links are good only while it stays the same. */
  binding: string;
}

/** Who issues an account's tokens, and on what terms. It is found once, so a server cannot later redirect a token. */
export interface Authority {
  metadata: AuthorizationServerMetadata;
  /** Of a client in the config, only the id. */
  client: OAuthClientInformationMixed;
  /** For a client that Arreio registered: its key among those kept. */
  registration?: string;
  resource: string;
  redirectUrl: string;
  scopes: string[];
}

export function accountAt(tenant: TenantAccess, user: string, server: string, url: URL, oauth: OAuthSpec): Account {
  const binding = digest(canonicalJson([url.href, oauth.issuer, oauth.clientId, oauth.scopes?.toSorted()]));
  return { tenant, user, server, url, oauth, binding };
}

/** By the present config. Nothing, if that has no such server with OAuth. */
export function presentAccount(tenant: TenantAccess, user: string, server: string): Account | undefined {
  const spec = tenant.config.groups.get(server) as McpSpec | undefined;
  if (!spec?.oauth || !spec.url) return undefined;
  const url = resolveUrl(spec.url, tenant.vars);
  return typeof url === "string" ? undefined : accountAt(tenant, user, server, url, spec.oauth);
}

const placeOf = (...parts: (string | undefined)[]) => JSON.stringify(["mcp", ...parts]);

export const sealed: SealedTable[] = [
  {
    table: "mcp_connections",
    place: (row) => placeOf("connection", row.user_id, row.server, row.binding),
    busy: "refreshing_until > now()",
  },
  { table: "mcp_consents", place: ({ id }) => placeOf("consent", id) },
  { table: "mcp_clients", place: ({ key }) => placeOf("client", key) },
];

export function sealJson(tenant: TenantAccess, value: object, ...place: string[]): string {
  return tenant.seal(JSON.stringify(value), placeOf(...place));
}

/** What opens was sealed by us, and so has the shape that its place implies. */
export function openJson<Value>(tenant: TenantAccess, ciphertext: string, ...place: string[]): Value | undefined {
  const text = tenant.open(ciphertext, placeOf(...place));
  return text === undefined ? undefined : JSON.parse(text);
}
