import type { BasePreview, Rebased } from "@arreio/contract";
import { isJsonObject, type JsonObject, NAME, operatorSecretsIn } from "@arreio/core";
import { type Base, type ConfigRow, VersionMismatch } from "@arreio/store";
import { asDocument, type Document, invalidAt } from "../config/document.ts";
import type { Caller } from "../http/access.ts";
import { formatPath } from "../issues.ts";
import type { Services } from "../services.ts";
import type { Tenant } from "../tenants/directory.ts";
import { type Draft, draftOf, refuse } from "./drafts.ts";
import { differences, isSameAt, merged } from "./overrides.ts";
import { locksOf } from "./restrictions.ts";

// A tenant's config has two authors. The tenant changes its own document, and stays on its version of the base. The
// operator changes that version, and leaves the tenant's document as it is.

type Author = Pick<Caller, "tenant" | "actor" | "credential">;

/** Checks a tenant's own document against whatever its present config is by then. */
async function drafter(services: Services, { tenant, credential }: Author, own: Document) {
  const { extends: name, vars } = own.value;
  const newest = typeof name === "string" && NAME.test(name) ? await services.store.bases.find(name) : undefined;
  const refusal = (message: string) => invalidAt([{ path: ["extends"], message }], own.lineOf);
  const taken = Object.keys(isJsonObject(vars) ? vars : {}).filter((key) => Object.hasOwn(tenant.operatorVars, key));
  refuse(
    taken.map((key) => ({ path: ["vars", key], message: "is set by the operator" })),
    own,
  );

  return (present: ConfigRow | undefined): Draft => {
    const on = present?.extension?.base;
    const base = on && on.name === name ? on : newest;
    if (name !== undefined && !base) throw refusal("names no base of this server");
    if (base !== on && credential !== "operator") {
      if (on && locksOf(on.document).length > 0)
        throw refusal(`must be ${on.name}, which only the operator can change`);
      if (base && operatorSecretsIn(base.document).length > 0)
        throw refusal("names a base with secrets of the operator's, so only the operator can put a tenant on it");
    }
    return draftOf(services, own, base, tenant.operatorVars);
  };
}

/** Holds it to all that it would be if it were put now, and stores nothing. */
export async function checkOwn(services: Services, author: Author, own: Document): Promise<Draft> {
  const { tenant } = author;
  const draft = await drafter(services, author, own);
  return draft(await services.store.records(tenant).config(tenant.config.version));
}

/** Returns the version that holds it. */
export async function putOwn(
  services: Services,
  author: Author,
  own: Document,
  ifMatch?: (version: number) => boolean,
) {
  const draft = await drafter(services, author, own);
  return commit(services, author, (present) => {
    const drafted = draft(present);
    if (ifMatch && !ifMatch(present?.version ?? 0)) throw new VersionMismatch();
    return drafted;
  });
}

export async function rebase(services: Services, tenant: Tenant, base: Base): Promise<Rebased> {
  let before: ConfigRow | undefined;
  const version = await commit(services, { tenant, actor: "operator" }, (present) => {
    before = present;
    return draftOn(services, tenant.operatorVars, present, base);
  });
  return { version, base, before: { version: before?.version ?? 0, base: before?.extension?.base ?? null } };
}

export async function preview(services: Services, tenant: Tenant, base: Base): Promise<BasePreview> {
  const present = await services.store.records(tenant).config(tenant.config.version);
  const { document } = draftOn(services, tenant.operatorVars, present, base);
  const plain = merged(base.document, {});
  const offered = differences(merged(present?.extension?.base.document ?? {}, {}), plain);
  return {
    resolved: document,
    changed: differences(present?.document ?? {}, document).map(formatPath),
    overridden: offered.filter((path) => !isSameAt(plain, document, path)).map(formatPath),
  };
}

/** All that a tenant on no base has in its config becomes its overrides. */
export function draftOn(
  services: Services,
  operatorVars: JsonObject,
  present: ConfigRow | undefined,
  base: Base,
): Draft {
  const own = present?.extension?.own ?? present?.document;
  return draftOf(services, asDocument({ ...own, extends: base.name }), base, operatorVars);
}

function commit(
  { store, configs }: Services,
  { tenant, actor }: Pick<Author, "tenant" | "actor">,
  draft: (present: ConfigRow | undefined) => Draft,
): Promise<number> {
  return store.admin(tenant, actor).putConfig((present) => {
    const { parsed, ...drafted } = draft(present);
    return { ...drafted, ...configs.effects(parsed, present?.document ?? {}) };
  });
}
