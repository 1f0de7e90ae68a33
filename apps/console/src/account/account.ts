import { Arreio, ArreioError, type Me } from "@arreio/client";
import { createContext, use } from "react";
import { t } from "../i18n/t.ts";
import { type Credential, connect } from "./credential.ts";

/** A token that was minted to speak as a user is replaced this long before it expires. */
const RENEW_BEFORE_MS = 60_000;

export interface Identity {
  api: Arreio;
  /** Missing for an operator who is in no tenant. */
  me?: Me;
  isOperator: boolean;
}

export interface Account extends Identity {
  /** For the operator. */
  enter(tenant: string): void;
  signOut(): void;
}

export const AccountContext = createContext<Account | undefined>(undefined);

export const useAccount = () => use(AccountContext) as Account;

export async function identify(credential: Credential): Promise<Identity> {
  const api = connect(credential);
  try {
    const me = await api.me();
    if (!me.admin && me.user === null)
      throw new Error(t("A service key is for back ends. Use an admin key or a token."));
    return { api, me, isOperator: me.credential === "operator" };
  } catch (refusal) {
    // The operator's key is in no tenant until it names one, and the one that it named may be gone.
    if (!(refusal instanceof ArreioError && [403, 404].includes(refusal.status))) throw refusal;
    await api.tenants.list({ limit: 1 }).catch(() => Promise.reject(refusal));
    return { api, isOperator: true };
  }
}

/** A client with one user's rights. A token cannot name another user, but an admin's can mint theirs. */
export function speakerFor({ api, me }: Identity, user: string): Arreio {
  if (me?.user === user) return api;
  if (me?.credential !== "token") return api.as(user);
  let minted = { token: "", expiresAt: new Date(0).toISOString() };
  async function key() {
    if (Date.parse(minted.expiresAt) - Date.now() < RENEW_BEFORE_MS) minted = await api.tokens.create({ user });
    return minted.token;
  }
  return new Arreio({ url: location.origin, key });
}
