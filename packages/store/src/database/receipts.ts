import { type Receipt, Repeated } from "@arreio/runtime";
import type { Transaction } from "./database.ts";
import { frequent } from "./frequent.ts";

/** The key was used before, for another request. */
export class KeyReused extends Error {}

const CLAIMS = {
  receipts: frequent(`
    insert into receipts (key, request_hash, result, user_id) values ($1, $2, $3, $4)
    on conflict do nothing returning key`),
  "arreio.receipts": `
    insert into arreio.receipts (key, request_hash, result) values ($1, $2, $3) on conflict do nothing returning key`,
};
const AMEND = frequent("update receipts set result = $2 where key = $1");

/** Goes first in a transaction. A second one with the same key waits here for the first, and then throws. */
export async function claimReceipt(
  { connection }: Transaction,
  receipt: Receipt | undefined,
  table: keyof typeof CLAIMS = "receipts",
): Promise<void> {
  if (!receipt) return;
  const { key, requestHash, result, user = null } = receipt;
  const values = table === "receipts" ? [key, requestHash, result, user] : [key, requestHash, result];
  if ((await connection.query(CLAIMS[table], values)).length > 0) return;
  const found = await connection.query(`select request_hash, result from ${table} where key = $1`, [key], "array");
  const [firstHash, firstResult = ""] = found.flat() as string[];
  throw firstHash === requestHash ? new Repeated(firstResult) : new KeyReused();
}

/** For a result that was not known when the receipt was claimed. */
export function amendReceipt({ connection }: Transaction, receipt: Receipt | undefined, result: string): void {
  if (receipt && receipt.result !== result) connection.query(AMEND, [receipt.key, result]);
}
