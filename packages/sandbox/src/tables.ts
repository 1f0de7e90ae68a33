import type { TenantTransaction } from "@arreio/runtime";
import type { Workspace } from "./backend.ts";
import type { CodeResult } from "./schema.ts";
import type { Changes } from "./workspace.ts";

// Content travels as Base64, which Node converts natively.

export async function loadWorkspace(tx: TenantTransaction, session: string): Promise<Workspace> {
  const rows = await tx.query<{ path: string; base64: string }>(
    "select path, encode(content, 'base64') as base64 from workspace_files where session_id = $1 order by path",
    [session],
  );
  return new Map(rows.map(({ path, base64 }) => [path, Buffer.from(base64, "base64")]));
}

/** Touches only what changed, so that two calls at once keep each other's files. */
export function applyChanges(tx: TenantTransaction, session: string, { written, removed }: Changes): void {
  if (removed.length > 0)
    tx.query("delete from workspace_files where session_id = $1 and path = any($2)", [session, removed]);
  for (const [path, content] of written) {
    tx.query(
      `insert into workspace_files (session_id, path, content) values ($1, $2, decode($3, 'base64'))
       on conflict (session_id, path) do update set content = excluded.content`,
      [session, path, content.toString("base64")],
    );
  }
}

/** Takes turns with the session's other writers, and with its deletion. False if it is gone. */
export async function holdSession(tx: TenantTransaction, session: string): Promise<boolean> {
  return (await tx.query("select from sessions where id = $1 for no key update", [session])).length > 0;
}

export async function findResult(tx: TenantTransaction, session: string, call: string) {
  const [row] = await tx.query<{ json: string }>(
    "select result::text as json from code_results where session_id = $1 and call_id = $2",
    [session, call],
  );
  return row && (JSON.parse(row.json) as CodeResult);
}

export function keepResult(tx: TenantTransaction, session: string, call: string, result: CodeResult): void {
  tx.query("insert into code_results (session_id, call_id, result) values ($1, $2, $3::text::json)", [
    session,
    call,
    JSON.stringify(result),
  ]);
}
