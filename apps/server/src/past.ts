import type { Config } from "@arreio/core";
import {
  Health,
  type Http,
  invalidField,
  type Past,
  providersOf,
  readEvents,
  relive,
  type Stage,
  systemClock,
  type TenantAccess,
} from "@arreio/runtime";
import { capabilities } from "./capabilities.ts";
import type { Services } from "./services.ts";
import { sources } from "./sources.ts";
import type { Tenant } from "./tenants/directory.ts";

const ratings = capabilities.find((capability) => capability.ratings)?.ratings;

export function pastOf({ store, directory, configs, runners }: Services, tenant: Tenant): Past {
  return {
    sessions: (filter, page) => store.runSearch.sessions(tenant, filter, page),
    sample: (filter, size) => store.runSearch.sample(tenant, filter, size),
    run: (id) => store.runs.find(tenant, id),
    events: (id, first, last) => readEvents(store.journal, { tenant, id }, first, last),
    relive: (id) => relive(store.journal, { tenant, id }),
    async config(choice) {
      if (typeof choice !== "number")
        return configs.compile(0, configs.check(Buffer.from(JSON.stringify(choice)), runners.lacks).written);
      if (choice > tenant.config.version) throw invalidField("config", `names version ${choice}, which does not exist`);
      return directory.config(tenant, choice);
    },
    flags: tenant.flags,
    async user(id) {
      const row = await store.records(tenant).user(id);
      return { roles: row?.roles ?? undefined, attributes: row?.attributes ?? {} };
    },
    ratings: async (runIds) => ratings?.(tenant, runIds) ?? new Map(),
  };
}

const refuse = () => Promise.reject(new Error("A rehearsal reaches no tool's target."));
const NO_NETWORK: Http = { request: refuse, addresses: refuse };

export function stageOf({ modelPorts, runners, http, log }: Services, real: Tenant, config: Config): Stage {
  const ports = { ...modelPorts, health: new Health(systemClock) };
  const facts = { ...real, config };
  const tenant: TenantAccess = {
    ...facts,
    providers: providersOf(ports, http, facts),
    transaction: (work) =>
      real.transaction((tx) => {
        tx.query("set transaction read only");
        return work(tx);
      }),
  };
  return {
    ...ports,
    log: log.child({ eval: true }),
    tenant,
    guidance: sources.guidance,
    contained(tool) {
      const runner = runners.contained(tool);
      return runner && ((call) => runner.run({ ...call, http: NO_NETWORK }));
    },
  };
}
