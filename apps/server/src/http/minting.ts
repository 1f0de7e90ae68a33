import { type Receipt, Refusal } from "@arreio/runtime";
import type { FastifyRequest } from "fastify";
import { v7 } from "uuid";
import type { Keyring } from "../tenants/keyring.ts";
import { mintKey } from "../tenants/keys.ts";
import { idempotencyKey, onceFor } from "./idempotency.ts";

/** Mints a tenant's key for `store` to keep. A repeat of the request gets the same key again. */
export async function mintOnce(
  request: FastifyRequest,
  keyring: Keyring,
  tenant: string,
  store: (key: { id: string; hash: string }, receipt: Receipt | undefined) => Promise<unknown>,
): Promise<{ id: string; key: string }> {
  const seed = idempotencyKey(request);
  const newId = v7();
  const { key, hash } = mintKey(keyring.current, tenant, newId, seed);
  const first = await onceFor(request)(`${newId}/${keyring.current.id}`, (receipt) =>
    store({ id: newId, hash }, receipt),
  );
  const [id = "", signerId = keyring.current.id] = first.split("/");
  if (id === newId) return { id, key };

  const signer = keyring.find(signerId);
  if (!signer)
    throw new Refusal(409, "key_rotated", "This key was made under an earlier secret key, and cannot be shown again.");
  return { id, key: mintKey(signer, tenant, id, seed).key };
}
