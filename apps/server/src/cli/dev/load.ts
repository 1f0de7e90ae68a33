import { Arreio, ArreioError, type ArreioOptions, type Tenant } from "@arreio/client";
import { canonicalJson, digest } from "@arreio/core";
import type { Example } from "./example.ts";
import type { Entry } from "./kept-tenants.ts";

/** A variable that marks a tenant as one that `dev` may change. */
const MARK = { loadedBy: "arreio dev" };

/**
 * Brings an example's tenant up to date with its files, through the API, and returns its admin key. Only what changed
 * since the last start is sent, so edits made through the API stay.
 */
export async function loadExample(
  example: Example,
  operator: ArreioOptions,
  entryOf: (tenant: Tenant) => Entry,
): Promise<string> {
  const { id } = example;
  const { tenants } = new Arreio(operator);
  const admin = new Arreio({ ...operator, tenant: id });

  const existing = await tenants.get(id).catch(unlessMissing);
  const created = existing ? undefined : await tenants.create({ id, vars: MARK });
  const tenant = existing ?? (await tenants.get(id));
  const entry = entryOf(tenant);
  if (!entry.adminKey && tenant.vars.loadedBy !== MARK.loadedBy) {
    throw new Error(`The database has a tenant ${id} that dev did not make, and will not change. Rename the folder.`);
  }
  entry.adminKey = created?.adminKey ?? entry.adminKey;
  if (!entry.adminKey || !(await isAccepted({ ...operator, key: entry.adminKey }))) {
    entry.adminKey = (await admin.keys.create({ kind: "admin" })).key;
  }

  const wasLoaded = (what: string, value: unknown) => entry.loaded[what] === fingerprint(value);
  async function load<Value>(what: string, value: Value, send: (value: Value) => Promise<unknown>) {
    if (wasLoaded(what, value)) return;
    await send(value).catch((cause) => {
      throw new Error(`Cannot load the ${what} of ${id}: ${cause.message}`, { cause });
    });
    entry.loaded[what] = fingerprint(value);
  }

  await load("config", example.configText, (text) => admin.config.apply(text));
  for (const [name, value] of Object.entries(example.secrets)) {
    await load(`secret ${name}`, value, () => admin.secrets.set(name, value));
  }
  for (const [name, user] of Object.entries(example.users)) {
    await load(`user ${name}`, user, () => admin.users.set(name, user));
  }

  // A service's address is new at each start though no file changed, and that must not undo an edit.
  const sameSetup = wasLoaded("setup", example.setupDigest);
  const vars = { ...tenant.vars };
  for (const [name, value] of Object.entries(example.vars)) {
    const what = `variable ${name}`;
    const edited = what in entry.loaded && !wasLoaded(what, vars[name]);
    if (edited && sameSetup) continue;
    await load(what, value, () => tenants.update(id, { vars: Object.assign(vars, { [name]: value }) }));
  }
  entry.loaded.setup = fingerprint(example.setupDigest);
  return entry.adminKey;
}

function fingerprint(value: unknown): string {
  return digest(canonicalJson(value ?? null));
}

/** A suspended tenant's key is refused too, but a new one would be no better. */
function isAccepted(options: ArreioOptions): Promise<boolean> {
  return new Arreio(options).keys.list({ limit: 1 }).then(
    () => true,
    ({ status }) => status !== 401,
  );
}

function unlessMissing(error: unknown): undefined {
  if (!(error instanceof ArreioError && error.status === 404)) throw error;
}
