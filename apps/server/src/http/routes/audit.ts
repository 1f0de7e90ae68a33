import { auditEntry, auditQuery, page } from "@arreio/contract";
import { NUMBER, pageRequest, publicPage } from "@arreio/runtime";
import type { Services } from "../../services.ts";
import type { App } from "../access.ts";

export function auditRoutes(app: App, { store }: Services): void {
  const schema = {
    tags: ["audit"],
    summary: "List admin changes and the operator's visits, newest first",
    querystring: auditQuery,
    response: { 200: page(auditEntry) },
  };
  app.get("/audit", { config: { access: "admin" }, schema }, async ({ caller, query }) =>
    publicPage(await store.records(caller.tenant).audit(query.action, pageRequest(query, NUMBER)), (row) => ({
      ...row,
      id: `${row.id}`,
      at: row.at.toISOString(),
    })),
  );
}
