import { setTimeout as sleep } from "node:timers/promises";
import { type Http, HttpError } from "@arreio/runtime";
import { OAuthError, type OAuthTokens, refreshAuthorization } from "@modelcontextprotocol/client";
import { Fault, noAnswer, unlessStopped } from "../fault.ts";
import { documentFetch } from "../remote/fetch.ts";
import type { Account, Authority } from "./account.ts";
import { clientOf, forgetClient } from "./authority.ts";
import { claimRefresh, endRefresh, findConnection, type Grant, type Held } from "./connections.ts";

export const TOKEN_REQUEST_MS = 15_000;
/** Well past the request's own bound, so it runs out only if its process has died. */
const CLAIM_MS = 2 * TOKEN_REQUEST_MS;
const POLL_MS = 100;
const RENEW_AHEAD_MS = 60_000;
const RETRY_MS = 1_000;
const TOKEN = /^[\x21-\x7e]+$/;

/** Hands out users' access tokens. A refresh token may be good for one use, so one process at a time spends it. */
export class Tokens {
  readonly #refreshing = new Set<Promise<unknown>>();

  /** Nothing, if the user must consent first. `refused` is a token that the server has just turned down. */
  async current(account: Account, http: Http, signal: AbortSignal, refused?: string) {
    let stale = refused;
    while (!signal.aborted) {
      const held = await findConnection(account);
      if (!held) return undefined;
      const { accessToken: token, refreshToken, renewAt = Infinity } = held.grant;
      if (refreshToken && renewAt <= Date.now()) stale ??= token;
      if (token !== stale) return { id: held.id, token };
      if (!refreshToken) return undefined;

      if (await claimRefresh(account, held, CLAIM_MS)) {
        const renewed = await unlessStopped(this.#track(refresh(account, held, refreshToken, http)), signal);
        return renewed && { id: held.id, token: renewed.accessToken };
      }
      await sleep(POLL_MS);
    }
    throw noAnswer();
  }

  /** A new refresh token that is not stored costs its user another consent. */
  async close(): Promise<void> {
    await Promise.allSettled(this.#refreshing);
  }

  #track<Result>(work: Promise<Result>): Promise<Result> {
    this.#refreshing.add(work);
    return work.finally(() => this.#refreshing.delete(work));
  }
}

/** It goes on when its call is stopped, as the old refresh token may be spent by then. */
async function refresh(account: Account, held: Held, refreshToken: string, http: Http): Promise<Grant | undefined> {
  const { authority } = held.grant;
  const { metadata, resource } = authority;
  let grant: Grant | undefined = held.grant;
  try {
    const fetchFn = documentFetch(http, AbortSignal.timeout(TOKEN_REQUEST_MS));
    const request = { metadata, resource, refreshToken, clientInformation: clientOf(account, authority), fetchFn };
    grant = grantOf(authority, await refreshAuthorization(metadata.issuer, request));
  } catch (error) {
    const code = error instanceof OAuthError ? error.code : undefined;
    // A wrong secret in the config is for an admin to put right, and must not cost every user their connection.
    const isClientGone = code === "invalid_client" && authority.registration;
    if (code !== "invalid_grant" && !isClientGone) throw refreshFault(error);
    if (isClientGone) await forgetClient(account.tenant, authority);
    grant = undefined;
  } finally {
    await endRefresh(account, held, grant);
  }
  return grant;
}

function refreshFault(error: unknown): unknown {
  if (error instanceof Fault || (error instanceof HttpError && error.kind === "forbidden")) return error;
  const message = `The authorization server did not renew the user's token${codeOf(error)}.`;
  return new Fault(message, { passing: true, afterMs: RETRY_MS });
}

export function grantOf(authority: Authority, tokens: OAuthTokens): Grant {
  const { access_token: accessToken, refresh_token: refreshToken, expires_in: seconds } = tokens;
  if (tokens.token_type.toLowerCase() !== "bearer" || !TOKEN.test(accessToken))
    throw new Fault("The authorization server gave something other than a bearer token.");
  const renewAt = seconds ? Date.now() + Math.max(seconds * 500, seconds * 1000 - RENEW_AHEAD_MS) : undefined;
  return { authority, accessToken, refreshToken, renewAt };
}

/** An OAuth error's code in brackets, if it has one that is no more than a code. */
export function codeOf(error: unknown): string {
  const code = error instanceof OAuthError ? error.code : error;
  return typeof code === "string" && /^[a-z_]{1,30}$/.test(code) ? ` (${code})` : "";
}
