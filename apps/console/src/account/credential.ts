import { Arreio } from "@arreio/client";

/** A key or a token. `tenant` is the one that an operator is in, or that an identity provider's token is for. */
export interface Credential {
  key: string;
  tenant?: string;
}

const KEPT = "arreio.credential";
const DRAFTS_OF = "arreio.draftsOf";

export function connect({ key, tenant }: Credential): Arreio {
  return new Arreio({ url: location.origin, key, tenant });
}

/** That of a sign-in link, which is taken out of the address; or else the one that was kept. */
export function recall(): Credential | undefined {
  const link = new URLSearchParams(location.hash.slice(1));
  const key = link.get("key");
  if (key) {
    history.replaceState(null, "", location.pathname + location.search);
    forget();
    keep({ key, tenant: link.get("tenant") ?? undefined });
  }
  return JSON.parse(sessionStorage.getItem(KEPT) ?? localStorage.getItem(KEPT) ?? "null") ?? undefined;
}

/** For this tab, or with `onDevice` until the user signs out. */
export function keep(credential: Credential, onDevice = isOnDevice(credential)): void {
  for (const storage of onDevice ? [sessionStorage, localStorage] : [sessionStorage])
    storage.setItem(KEPT, JSON.stringify(credential));
}

function isOnDevice({ key }: Credential): boolean {
  return JSON.parse(localStorage.getItem(KEPT) ?? "{}").key === key;
}

export function forget(): void {
  for (const storage of [sessionStorage, localStorage]) storage.removeItem(KEPT);
}

/** A tab's drafts outlast a token that expires, but are for nobody else who signs in there. */
export function keepDraftsOf(person: string | undefined): void {
  if (person !== undefined && sessionStorage.getItem(DRAFTS_OF) === person) return;
  for (const name of Object.keys(sessionStorage)) if (name !== KEPT) sessionStorage.removeItem(name);
  if (person !== undefined) sessionStorage.setItem(DRAFTS_OF, person);
}

/** Tells the other tabs that this one has signed out. */
export const signOuts = new BroadcastChannel("arreio.signOut");

export function signInLink(key: string): string {
  return `${location.origin}/console/#${new URLSearchParams({ key })}`;
}
