import { everyRow, type PageRequest, type PersonalData, pageOf, type TenantAccess } from "@arreio/runtime";
import { loadWorkspace } from "./tables.ts";

const OF_USER = "session_id in (select id from sessions where user_id = $1)";

/** The stored results are copies of what the journal has, and go with their sessions. */
export const personalData: PersonalData = {
  exports: { workspaceFiles: exportFiles },

  async erase(tx, user) {
    const erased = await tx.query(`delete from workspace_files where ${OF_USER} returning 1`, [user]);
    return { erased: { workspaceFiles: erased.length } };
  },
};

/** Holds one workspace at a time. */
async function* exportFiles(tenant: TenantAccess, user: string): AsyncGenerator<object> {
  const sessions = async (page: PageRequest) => {
    const rows = await tenant.transaction((tx) =>
      tx.query<{ id: string }>(
        `select distinct session_id as id from workspace_files where ${OF_USER} and ($2::uuid is null or session_id > $2)
         order by id limit $3`,
        [user, page.after ?? null, page.limit + 1],
      ),
    );
    return pageOf(rows, page, ({ id }) => id);
  };
  for await (const { id: sessionId } of everyRow(sessions)) {
    for (const [path, content] of await tenant.transaction((tx) => loadWorkspace(tx, sessionId)))
      yield { sessionId, path, content: content.toString("base64") };
  }
}
