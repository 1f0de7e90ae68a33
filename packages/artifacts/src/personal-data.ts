import { everyRow, type PageRequest, type PersonalData, type TenantAccess } from "@arreio/runtime";
import { present } from "./access.ts";
import { contentOf, listArtifacts } from "./table.ts";

export const personalData: PersonalData = {
  exports: { artifacts: exportArtifacts },

  async erase(tx, user) {
    const erased = await tx.query("delete from artifacts where user_id = $1 returning 1", [user]);
    await tx.query(
      "update artifacts set shared_users = array_remove(shared_users, $1::text) where shared_users @> array[$1::text]",
      [user],
    );
    return { erased: { artifacts: erased.length } };
  },
};

/** Holds one artifact's content at a time. */
async function* exportArtifacts(tenant: TenantAccess, user: string): AsyncGenerator<object> {
  const owner = { user: { id: user, roles: [], attributes: {} }, isAdmin: false };
  const read = (page: PageRequest) => tenant.transaction((tx) => listArtifacts(tx, { user }, page));
  for await (const artifact of everyRow(read)) {
    const [html, snapshot] = await tenant.transaction((tx) =>
      Promise.all([contentOf(tx, artifact.id, "html"), contentOf(tx, artifact.id, "snapshot")]),
    );
    if (snapshot) yield { ...present(owner, artifact), html, snapshot };
  }
}
