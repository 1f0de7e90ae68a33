import { Arreio } from "@arreio/client";

/** A key or a token. `tenant` is the one that an operator is in, or that an identity provider's token is for. */
export interface Credential {
  key: string;
  tenant?: string;
}

const KEPT = "arreio.credential";

export function connect({ key, tenant }: Credential): Arreio {
  return new Arreio({ url: location.origin, key, tenant });
}

/** That of a sign-in link, which is taken out of the address; or else the one that was kept. */
export function recall(): Credential | undefined {
  const link = new URLSearchParams(location.hash.slice(1));
  const key = link.get("key");
  if (key) {
    history.replaceState(null, "", location.pathname + location.search);
    sessionStorage.clear();
    keep({ key, tenant: link.get("tenant") ?? undefined });
  }
  return JSON.parse(sessionStorage.getItem(KEPT) ?? localStorage.getItem(KEPT) ?? "null") ?? undefined;
}

/** For this tab, or with `onDevice` until the user signs out. */
export function keep(credential: Credential, onDevice = false): void {
  for (const storage of onDevice ? [sessionStorage, localStorage] : [sessionStorage])
    storage.setItem(KEPT, JSON.stringify(credential));
}

/** Drafts go too, since the next to sign in may be somebody else. */
export function forget(): void {
  sessionStorage.clear();
  localStorage.removeItem(KEPT);
}

export function signInLink(key: string): string {
  return `${location.origin}/console/#${new URLSearchParams({ key })}`;
}
