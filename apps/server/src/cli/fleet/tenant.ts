import type { Tenant, TenantChange } from "@arreio/client";
import { ask } from "../ask.ts";
import { connect } from "../connect.ts";
import { oneLine, type Reporting, report } from "../output.ts";

type Variables = { var?: Record<string, string> };
type CapChanges = Partial<Record<keyof Tenant["limits"], number | "none">>;

const tenants = () => connect("the operator's key").tenants;

export async function createTenant(id: string, options: Reporting & Variables & { base?: string }): Promise<void> {
  const created = await tenants().create({ id, vars: options.var, base: options.base });
  report(options, created, [`Created the tenant ${id}. Its admin key is shown only now:`, created.adminKey]);
}

export async function listTenants(options: Reporting & { base?: string }): Promise<void> {
  const data: Tenant[] = [];
  for await (const tenant of tenants().list({ base: options.base })) data.push(tenant);
  const width = Math.max(0, ...data.map(({ id }) => id.length));
  const baseOf = ({ base }: Tenant) => (base ? `  ${base.name} v${base.version}` : "");
  const lines = data.map(
    (tenant) => `${tenant.id.padEnd(width)}  ${tenant.createdAt}  ${stateOf(tenant)}${baseOf(tenant)}`,
  );
  report(options, { data, nextCursor: null }, lines);
}

export async function setTenant(
  id: string,
  { json, var: vars, ...caps }: Reporting & Variables & CapChanges,
): Promise<void> {
  const before = await tenants().get(id);
  const limits = Object.entries({ ...before.limits, ...caps }).filter(([, cap]) => cap !== "none");
  const change = { vars: vars && { ...before.vars, ...vars }, limits: Object.fromEntries(limits) };
  const after = await tenants().update(id, change as TenantChange);
  report({ json }, after, [`${id}: vars ${JSON.stringify(after.vars)}, limits ${JSON.stringify(after.limits)}`]);
}

export async function suspendTenant(id: string, suspended: boolean, options: Reporting): Promise<void> {
  const after = await tenants().update(id, { suspended });
  report(options, after, [`The tenant ${id} is ${stateOf(after)}.`]);
}

export async function reissueKey(id: string, options: Reporting): Promise<void> {
  const created = await tenants().reissueKey(id);
  report(options, created, [
    `The earlier admin keys of ${id} are revoked. The new one is shown only now:`,
    created.adminKey,
  ]);
}

export async function deleteTenant(id: string, options: Reporting & { yes?: boolean }): Promise<void> {
  const client = tenants();
  if (process.stdin.isTTY && !options.yes) {
    const answer = await ask(`Delete ${oneLine(id)} and all its data, for good? Type its id: `);
    if (answer !== id) throw new Error("That is not its id. Nothing was deleted.");
  }
  await client.delete(id);
  report(options, { id, deleted: true }, [`Deleted the tenant ${id}.`]);
}

function stateOf({ suspended, migrationError }: Tenant): string {
  if (migrationError !== null) return `migration failed: ${migrationError}`;
  return suspended ? "suspended" : "active";
}
