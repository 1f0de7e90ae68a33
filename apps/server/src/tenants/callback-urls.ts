import { timingSafeEqual } from "node:crypto";
import type { SessionRef, TenantRef } from "@arreio/runtime";
import type { Keyring, SecretKey } from "./keyring.ts";

const MAC_CHARS = 32;

/** The addresses at which targets report a call's result. Each is signed, and good for its one call. */
export class CallbackUrls {
  /** Where this installation is reached from outside. Unless it is set, that is known only once the server listens. */
  base: string | undefined;

  readonly #keyring: Keyring;

  constructor(keyring: Keyring, base: string | undefined) {
    this.#keyring = keyring;
    this.base = base;
  }

  /** The address of a route under /v1. Nothing, if this process cannot know it. */
  under(path: string): string | undefined {
    return this.base && `${this.base.replace(/\/+$/, "")}/v1/${path}`;
  }

  of({ tenant }: SessionRef, callId: string): string | undefined {
    return this.under(`callbacks/${tenant.id}/${callId}/${sign(this.#keyring.current, tenant, callId)}`);
  }

  verify(tenant: TenantRef, callId: string, signature: string): boolean {
    const key = this.#keyring.find(signature.split("-")[0]) ?? this.#keyring.current;
    const [given, expected] = [Buffer.from(signature), Buffer.from(sign(key, tenant, callId))];
    return given.length === expected.length && timingSafeEqual(given, expected);
  }
}

function sign(key: SecretKey, tenant: TenantRef, callId: string): string {
  return `${key.id}-${key.mac(`callback:${tenant.uid}:${callId}`).slice(0, MAC_CHARS)}`;
}
