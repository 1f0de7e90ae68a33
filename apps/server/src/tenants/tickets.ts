import { v7 } from "uuid";
import type { Keyring } from "./keyring.ts";
import type { Proof } from "./keys.ts";

/** Stands in for a credential where only a URL can be sent. It opens one path, and for a short time. */
export interface Ticket {
  id: string;
  proof: Proof;
  expiresAt: number;
}

const placeOf = (path: string) => `tickets${path}`;

export function mintTicket(keyring: Keyring, path: string, proof: Proof, expiresAt: number): string {
  return keyring.seal(JSON.stringify({ id: v7(), proof, expiresAt } satisfies Ticket), placeOf(path));
}

/** Nothing, unless it was minted here and for this path. */
export function readTicket(keyring: Keyring, path: string, sealed: string): Ticket | undefined {
  const text = keyring.open(sealed, placeOf(path));
  return text === undefined ? undefined : JSON.parse(text);
}
