import type { Cutoffs, Logger, PersonalData, Receipt, Rollup, SealedTable, TenantRef } from "@arreio/runtime";
import { Database } from "./database/database.ts";
import { openEmbedded } from "./database/embedded.ts";
import { connectPostgres } from "./database/postgres.ts";
import { claimReceipt } from "./database/receipts.ts";
import { Heartbeat } from "./jobs/heartbeat.ts";
import { Jobs } from "./jobs/jobs.ts";
import { Approvals } from "./journal/approvals.ts";
import { StoredCredentials } from "./journal/credentials.ts";
import { PostgresJournal } from "./journal/journal.ts";
import { RunSearch } from "./journal/run-search.ts";
import { Runs } from "./journal/runs.ts";
import { Sessions } from "./journal/sessions.ts";
import { chargeEvals } from "./journal/spending.ts";
import { Erasure } from "./privacy/erasure.ts";
import { expire } from "./privacy/retention.ts";
import { Admin } from "./tenancy/admin.ts";
import { Archives } from "./tenancy/archives.ts";
import { Bases } from "./tenancy/bases.ts";
import { Changes } from "./tenancy/changes.ts";
import { Migrations } from "./tenancy/migrations.ts";
import { OperatorSecrets } from "./tenancy/operator-secrets.ts";
import { Proposals } from "./tenancy/proposals.ts";
import { Records } from "./tenancy/records.ts";
import { inBatches, type Reseal, resealAll } from "./tenancy/reseal.ts";
import { Tenants } from "./tenancy/tenants.ts";

export type { TaskJob } from "./jobs/jobs.ts";
export type { ConfigEffects, Revision } from "./tenancy/admin.ts";

export interface StoreOptions {
  /** Without it, the embedded database in `dataDir` is used. */
  databaseUrl?: string;
  dataDir: string;
  migrationsDir: string;
  /** Whether this process runs jobs, and so helps to look after their queues. */
  works: boolean;
  log: Logger;
  rollups?: Rollup[];
}

export type Store = Awaited<ReturnType<typeof openStore>>;

/** Connects, and brings the control schema and the job queues up to date. Tenants are migrated separately. */
export async function openStore({ databaseUrl, dataDir, migrationsDir, works, log, rollups = [] }: StoreOptions) {
  const db = new Database(databaseUrl ? await connectPostgres(databaseUrl, log) : await openEmbedded(dataDir));
  const jobs = new Jobs(db, log, works);
  const close = () => jobs.stop().finally(() => db.backend.close());
  try {
    const migrations = await Migrations.read(db, migrationsDir);
    await migrations.migrateControl();
    await jobs.start();
    if ((await db.backend.query("select from pg_roles where rolname = current_user and rolsuper")).length > 0) {
      log.warn({}, "The database role is a superuser, which can read every tenant. CREATEROLE is all that it needs.");
    }
    const changes = new Changes(db, jobs);
    const tenants = new Tenants(db, migrations, jobs);
    return {
      db,
      changes,
      jobs,
      migrations,
      heartbeat: new Heartbeat(db, jobs, log),
      tenants,
      bases: new Bases(db),
      operatorSecrets: new OperatorSecrets(db),
      archives: new Archives(db, tenants, migrations, jobs),
      credentials: new StoredCredentials(changes, jobs),
      /** In a tenant's tables, or with none in the operator's. */
      reseal: (tenant: TenantRef | undefined, tables: SealedTable[], keyId: string, reseal: Reseal) =>
        resealAll(inBatches(db, tenant), tables, keyId, reseal),
      chargeEvals: (tenant: TenantRef, day: string, usd: number) =>
        db.inTenant(tenant, ({ connection }) => chargeEvals(connection, day, usd)),
      journal: new PostgresJournal(db, jobs, rollups),
      sessions: new Sessions(db),
      runs: new Runs(db),
      runSearch: new RunSearch(db),
      approvals: new Approvals(db),
      proposals: new Proposals(changes),
      erasure: new Erasure(changes),
      expire: (tenant: TenantRef, cutoffs: Cutoffs, holders: PersonalData[]) =>
        expire(changes, tenant, cutoffs, holders),
      /** Throws `Repeated` or `KeyReused` if a request was made before, and otherwise `refusal`. */
      refuseUnlessRepeated: (tenant: TenantRef, receipt: Receipt, refusal: Error) =>
        db.inTenant(tenant, (tx) => claimReceipt(tx, receipt).then(() => Promise.reject(refusal))),
      records: (tenant: TenantRef) => new Records(db, tenant),
      admin: (tenant: TenantRef, actor: string) => new Admin(changes, tenant, actor),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}
