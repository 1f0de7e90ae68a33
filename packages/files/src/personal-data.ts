import { everyRow, type PageRequest, type PersonalData, type TenantAccess } from "@arreio/runtime";
import { contentOf, keptText, listFiles } from "./table.ts";

export const personalData: PersonalData = {
  exports: { files: exportFiles },

  async erase(tx, user) {
    const erased = await tx.query("delete from files where user_id = $1 returning 1", [user]);
    return { erased: { files: erased.length } };
  },

  async expire(tx, { files: cutoff }, limit) {
    if (!cutoff) return 0;
    const old = "select id from files where created_at < $1 limit $2 for update skip locked";
    return (await tx.query(`delete from files where id in (${old}) returning 1`, [cutoff.toISOString(), limit])).length;
  },
};

/** Holds one file's content at a time. */
async function* exportFiles(tenant: TenantAccess, user: string): AsyncGenerator<object> {
  const read = (page: PageRequest) => tenant.transaction((tx) => listFiles(tx, user, page));
  for await (const file of everyRow(read)) {
    const [content, kept] = await tenant.transaction((tx) =>
      Promise.all([contentOf(tx, file.id), keptText(tx, file.id)]),
    );
    if (content) yield { ...file, content: content.toString("base64"), text: kept?.text ?? null };
  }
}
