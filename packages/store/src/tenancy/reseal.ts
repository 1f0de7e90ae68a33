import type { SealedTable, TenantRef } from "@arreio/runtime";
import type { Connection } from "../database/backend.ts";
import type { Database } from "../database/database.ts";

const ROWS_PER_BATCH = 200;

/** Gives a sealed value its new form. Nothing, if it cannot be opened. */
export type Reseal = (sealed: string, place: string) => string | undefined;

/** `left` counts the values that are still under another key: those that could not be opened, or were in use. */
export type Resealed = { resealed: number; left: number };

type Row = Record<string, string> & { sealed: string; ctid: string; busy: boolean | null };
type Within = <Result>(work: (connection: Connection) => Promise<Result>) => Promise<Result>;

/** Seals afresh each value that is not under the key `keyId`. Each batch is one piece of work for `within`. */
export async function resealAll(
  within: Within,
  tables: SealedTable[],
  keyId: string,
  reseal: Reseal,
): Promise<Resealed> {
  const counts = { resealed: 0, left: 0 };
  for (const { table, place, busy = "false" } of tables) {
    const stale = `
      select *, ctid::text, ${busy} as busy from ${table} where split_part(sealed, '.', 1) <> $1 and sealed collate "C" > $2
      order by sealed collate "C" limit ${ROWS_PER_BATCH} for update`;
    const batch = async (connection: Connection, after: string) => {
      const rows = (await connection.query(stale, [keyId, after])) as Row[];
      for (const row of rows) {
        const sealed = row.busy ? undefined : reseal(row.sealed, place(row));
        if (sealed) connection.query(`update ${table} set sealed = $1 where ctid = $2::text::tid`, [sealed, row.ctid]);
        counts[sealed ? "resealed" : "left"]++;
      }
      return rows.at(-1)?.sealed;
    };
    for (let after: string | undefined = ""; after !== undefined; ) {
      const from: string = after;
      after = await within((connection) => batch(connection, from));
    }
  }
  return counts;
}

/** A transaction for each batch: in a tenant, or with none on the control tables. */
export function inBatches(db: Database, tenant: TenantRef | undefined): Within {
  return (work) =>
    tenant
      ? db.inTenant(tenant, ({ connection }) => work(connection))
      : db.transaction(({ connection }) => work(connection));
}
