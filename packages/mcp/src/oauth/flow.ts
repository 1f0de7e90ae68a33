import { randomBytes } from "node:crypto";
import { digest } from "@arreio/core";
import { HttpError, type PageVisit, type TenantAccess, type WebPage } from "@arreio/runtime";
import {
  exchangeAuthorization,
  IssuerMismatchError,
  OAuthError,
  startAuthorization,
} from "@modelcontextprotocol/client";
import { Fault } from "../fault.ts";
import { documentFetch } from "../remote/fetch.ts";
import { openJson, sealJson } from "./account.ts";
import type { Answer } from "./addresses.ts";
import { clientOf, forgetClient, scopesIn } from "./authority.ts";
import { type Consent, claimAnswer, consentOfLink, findConsent, giveConsent, refuseConsent } from "./consent.ts";
import { notice, question } from "./html.ts";
import { codeOf, grantOf, TOKEN_REQUEST_MS } from "./tokens.ts";

// Whoever holds a link could pass the authorization server's address on to someone else, and so gain their account.
// An answer therefore counts only in the browser that was shown whose connection this is, and went on.

const DECLINED = "The user declined to connect their account.";
const GONE = notice(410, "This link no longer works", "It has expired or been used. Ask again in the conversation.");
const NOT_CONNECTED = notice(200, "Nothing was connected", "You can close this page.");
const OTHER_BROWSER = notice(
  403,
  "This did not start in this browser",
  "Nothing was connected. Open the link from the conversation, in one browser that accepts cookies.",
);

/** OAuth's `state`, sealed. */
type State = { id: string; browser: string; codeVerifier: string };
type Visit<Query = unknown> = PageVisit<{ link: string }, Query>;

export async function show(visit: Visit): Promise<WebPage> {
  const { tenant, params } = visit;
  const consent = await consentOfLink(tenant, params.link);
  if (!consent) return GONE;
  const { name, attributes } = cookieOf(tenant);
  const cookie = `${name}=${browserOf(visit) ?? randomBytes(32).toString("base64url")}; ${attributes}`;
  const page = question(consent);
  return { ...page, headers: { ...page.headers, "set-cookie": cookie } };
}

export async function choose(visit: Visit<{ decline?: string }>): Promise<WebPage> {
  const { tenant, params, query, headers } = visit;
  const consent = await consentOfLink(tenant, params.link);
  if (!consent) return GONE;
  const browser = browserOf(visit);
  // Another site's form brings no cookie, but a sibling domain's would.
  if (!browser || (headers["sec-fetch-site"] ?? "same-origin") !== "same-origin") return OTHER_BROWSER;
  if (query.decline !== undefined) return refuseConsent(tenant, consent.id, DECLINED).then(() => NOT_CONNECTED);

  const { metadata, client, redirectUrl, resource, scopes } = consent.authority;
  const request = { metadata, clientInformation: client, redirectUrl, resource, scope: scopes.join(" ") };
  const { authorizationUrl, codeVerifier } = await startAuthorization(metadata.issuer, request);
  const state: State = { id: consent.id, browser: digest(browser), codeVerifier };
  authorizationUrl.searchParams.set("state", sealJson(tenant, state, "state"));
  return { status: 303, headers: { location: authorizationUrl.href } };
}

export async function finish(visit: PageVisit<unknown, Answer>): Promise<WebPage> {
  const { tenant, query } = visit;
  const state = openJson<State>(tenant, query.state ?? "", "state");
  if (!state) return GONE;
  if (digest(browserOf(visit) ?? "") !== state.browser) return OTHER_BROWSER;
  const consent = await findConsent(tenant, state.id);
  if (!consent || !(await claimAnswer(tenant, consent.id))) return GONE;

  const tokens = await exchange(visit, consent, state).catch((error) => refusalOf(error, consent));
  if (typeof tokens === "string") {
    await refuseConsent(tenant, consent.id, tokens);
    return tokens === DECLINED ? NOT_CONNECTED : notice(502, "Nothing was connected", tokens);
  }
  if (!(await giveConsent(consent, tokens.grant, tokens.scopes))) return GONE;
  return notice(200, "Your account is connected", "You can close this page. The conversation goes on by itself.");
}

async function exchange({ query, http }: PageVisit<unknown, Answer>, consent: Consent, { codeVerifier }: State) {
  const { account, authority } = consent;
  const { metadata, resource, redirectUrl } = authority;
  const { code, iss, error } = query;
  if (error === "access_denied") throw new Fault(DECLINED);
  if (error !== undefined || !code) throw new OAuthError(error ?? "invalid_request", "No code came back.");

  const tokens = await exchangeAuthorization(metadata.issuer, {
    ...{ metadata, resource, iss, codeVerifier },
    authorizationCode: code,
    redirectUri: redirectUrl,
    clientInformation: clientOf(account, authority),
    // Not the request's signal: a code is good once, even if its browser has left.
    fetchFn: documentFetch(http, AbortSignal.timeout(TOKEN_REQUEST_MS)),
  });
  return { grant: grantOf(authority, tokens), scopes: tokens.scope ? scopesIn(tokens.scope) : authority.scopes };
}

async function refusalOf(error: unknown, { account, authority }: Consent): Promise<string> {
  if (error instanceof Fault || error instanceof HttpError) return error.message;
  if (error instanceof IssuerMismatchError)
    return "The answer did not come from the authorization server that was asked.";
  if (error instanceof OAuthError && error.code === "invalid_client") await forgetClient(account.tenant, authority);
  return `The authorization server gave no token${codeOf(error)}.`;
}

/** Over https, the prefix keeps a sibling domain from planting a value that it knows. */
function cookieOf(tenant: TenantAccess): { name: string; attributes: string } {
  const attributes = "Path=/; HttpOnly; SameSite=Lax";
  return tenant.pageUrl("")?.startsWith("https:")
    ? { name: "__Host-arreio-browser", attributes: `${attributes}; Secure` }
    : { name: "arreio-browser", attributes };
}

function browserOf({ tenant, headers }: Pick<Visit, "tenant" | "headers">): string | undefined {
  return new RegExp(`(?:^|; *)${cookieOf(tenant).name}=([\\w-]{43})(?:;|$)`).exec(`${headers.cookie}`)?.[1];
}
