import { type Config, dayOf, OPERATOR_SECRET, spentCap, uncappable, varsOf } from "@arreio/core";
import {
  forbidden,
  Health,
  type Http,
  invalidField,
  type Past,
  providersOf,
  Refusal,
  readEvents,
  relive,
  type Stage,
  systemClock,
  type TenantAccess,
} from "@arreio/runtime";
import { capabilities } from "./capabilities.ts";
import { asDocument } from "./config/document.ts";
import { checkOwn } from "./fleet/revise.ts";
import type { Caller } from "./http/access.ts";
import type { Services } from "./services.ts";
import { sources } from "./sources.ts";
import type { Tenant } from "./tenants/directory.ts";

const ratings = capabilities.find((capability) => capability.ratings)?.ratings;

export function pastOf(services: Services, caller: Caller): Past {
  const { store, directory, configs } = services;
  const { tenant } = caller;
  return {
    sessions: (filter, page) => store.runSearch.sessions(tenant, filter, page),
    sample: (filter, size) => store.runSearch.sample(tenant, filter, size),
    run: (id) => store.runs.find(tenant, id),
    events: (id, first, last) => readEvents(store.journal, { tenant, id }, first, last),
    relive: (id) => relive(store.journal, { tenant, id }),
    async config(choice) {
      if (typeof choice !== "number") return configs.compile(0, await candidateOf(services, caller, choice));
      if (choice > tenant.config.version) throw invalidField("config", `names version ${choice}, which does not exist`);
      return directory.config(tenant, choice);
    },
    vars: (config) => varsOf(tenant.operatorVars, config),
    flags: tenant.flags,
    async user(id) {
      const row = await store.records(tenant).user(id);
      return { roles: row?.roles ?? undefined, attributes: row?.attributes ?? {} };
    },
    ratings: async (runIds) => ratings?.(tenant, runIds) ?? new Map(),
  };
}

/** It is held to all that it would be if it were applied. The operator may also try a base that is already merged. */
async function candidateOf(services: Services, caller: Caller, choice: object) {
  const { configs, runners } = services;
  const document = asDocument(choice);
  if (caller.credential === "operator" && document.value.extends === undefined) {
    configs.check(document, runners.lacks);
    return document.value;
  }
  return (await checkOwn(services, caller, document)).document;
}

const refuse = () => Promise.reject(new Error("A rehearsal reaches no tool's target."));
const NO_NETWORK: Http = { request: refuse, addresses: refuse };

export function stageOf({ store, modelPorts, runners, http, log }: Services, real: Tenant, config: Config): Stage {
  let spentUsd = 0;
  const { models } = modelPorts;
  // Each call of a model is priced once, when it ends.
  const cost: typeof models.cost = (...call) => {
    const usd = models.cost(...call);
    spentUsd += usd ?? 0;
    return usd;
  };
  const ports = { ...modelPorts, models: { ...models, cost }, health: new Health(systemClock) };
  // An old version gives no right to a secret that the operator has taken away. A document, as version 0, was checked.
  const { operatorSecrets } = config.version === 0 ? config : real.config;
  const secrets = new Map(
    [...real.secrets].filter(([name]) => !name.startsWith(OPERATOR_SECRET) || operatorSecrets.includes(name)),
  );
  const facts = { ...real, config, secrets, vars: varsOf(real.operatorVars, config) };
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
    caps: real.caps,
    async metered(work, model) {
      const problem = model && uncappable(real.caps, config, model);
      if (problem) throw forbidden(problem);
      const day = dayOf(Date.now(), real.config.budgets?.timezone);
      if (spentCap(real.caps, await store.records(real).tenantSpending(day)))
        throw new Refusal(403, "cap_reached", "This tenant has reached the spending cap that its operator set.");
      return work().finally(() => spentUsd > 0 && store.chargeEvals(real, day, spentUsd));
    },
    contained(tool) {
      const runner = runners.contained(tool);
      return runner && ((call) => runner.run({ ...call, http: NO_NETWORK }));
    },
  };
}
