import { join } from "node:path";
import { createHttp } from "@arreio/egress";
import { createModels } from "@arreio/models";
import { Followers, Health, type Ports, providersOf, Runtime, systemClock, type TenantAccess } from "@arreio/runtime";
import { openStore, type Store } from "@arreio/store";
import { startTelemetry } from "@arreio/telemetry";
import { capabilities } from "./capabilities.ts";
import { Configs } from "./config/configs.ts";
import { SessionBus } from "./live/bus.ts";
import { meterBusyness } from "./live/busyness.ts";
import { createRateLimit } from "./live/rate-limit.ts";
import { Turnstile } from "./live/turnstile.ts";
import type { Log } from "./log.ts";
import { ROOT, VERSION } from "./root.ts";
import type { Settings, StorageSettings } from "./settings.ts";
import { KeySets } from "./sign-in/key-sets.ts";
import { files, sources } from "./sources.ts";
import { Tasks } from "./tasks.ts";
import { CallbackUrls } from "./tenants/callback-urls.ts";
import { credentialsIn } from "./tenants/credentials.ts";
import { Directory } from "./tenants/directory.ts";
import { Keyring } from "./tenants/keyring.ts";
import { placeIn, sealedPlace } from "./tenants/places.ts";
import { loadToolbox } from "./tools/load.ts";
import { startRunners } from "./tools/runners.ts";

/** A user's pages may make this many reads in the time that the user may start one run. */
const READS_PER_RUN = 10;

export type Services = Awaited<ReturnType<typeof connectServices>>;

export function connectStore({ databaseUrl, dataDir }: StorageSettings, works: boolean, log: Log): Promise<Store> {
  const rollups = capabilities.flatMap(({ rollup }) => rollup ?? []);
  return openStore({ databaseUrl, dataDir, migrationsDir: join(ROOT, "migrations"), works, log, rollups });
}

/** Plugs the real world into the runtime's ports. */
export async function connectServices(settings: Settings, store: Store, log: Log) {
  const { redisUrl, operatorModel } = settings;
  const toolbox = await loadToolbox(settings.toolsModule, settings.tools);
  const guarded = createHttp({ allow: settings.egressAllow });
  const direct = createHttp({ allow: "all" });
  const models = createModels({ guarded, direct });
  const keyring = new Keyring(settings.secretKey, settings.secretKeyFallbacks);
  const callbackUrls = new CallbackUrls(keyring, settings.publicUrl);
  const callbackUrlOf = callbackUrls.of.bind(callbackUrls);
  const runners = startRunners(toolbox, { settings, guarded, direct, log, callbackUrlOf });
  const configs = new Configs(toolbox, models.cost, operatorModel);
  const modelPorts = { models, health: new Health(systemClock), operatorEndpoint: operatorModel?.endpoint };
  const directory = new Directory(store, configs, keyring, log, (facts) => {
    const tenant: TenantAccess = {
      ...facts,
      transaction: (work, options) => store.changes.make(facts, (tx) => work(tx), options),
      providers: providersOf(modelPorts, guarded, facts),
      readFile: (id, signal) => files.read(tenant, id, signal),
      files: { content: files.content, add: (...file) => files.add(tenant, ...file) },
      seal: (text, place) => keyring.seal(text, placeIn(facts, sealedPlace(place))),
      open: (sealed, place) => keyring.open(sealed, placeIn(facts, sealedPlace(place))),
      pageUrl: (path) => callbackUrls.under(`pages/${facts.id}${path}`),
    };
    return tenant;
  });
  const redis = redisUrl ? await (await import("./live/redis.ts")).connectRedis(redisUrl, log) : undefined;
  const busyness = meterBusyness(performance.eventLoopUtilization);
  const turnstile = new Turnstile(() => 100 * busyness() <= settings.busyPercent);
  if (settings.otlpProblem) log.error(`No telemetry is exported: ${settings.otlpProblem}`);
  const telemetry = await startTelemetry({
    otlp: settings.otlp,
    version: VERSION,
    operatorProvider: operatorModel?.endpoint.type,
    log,
    driven: (): number => runtime.host.driven,
    held: () => turnstile.waiting,
  });

  const ports: Ports = {
    journal: store.journal,
    rulebook: directory,
    credentials: credentialsIn(store),
    presence: store.heartbeat,
    bus: new SessionBus(redis),
    ...modelPorts,
    sources,
    ...runners.ports,
    clock: systemClock,
    log,
    observer: telemetry.observer,
  };
  const runtime = new Runtime(ports);
  const followers = new Followers(ports);
  const rateLimit = createRateLimit("rate", settings.rateLimit, redis?.publisher);
  return {
    operatorKey: settings.operatorKey,
    log,
    store,
    keyring,
    keySets: new KeySets(guarded),
    callbackUrls,
    configs,
    runners,
    http: guarded,
    modelPorts,
    directory,
    runtime,
    tasks: new Tasks({ store, directory, runtime, followers, rateLimit, http: guarded, clock: systemClock }),
    metrics: telemetry.metrics,
    followers,
    turnstile,
    rateLimit,
    readLimit: createRateLimit("read", settings.rateLimit * READS_PER_RUN, redis?.publisher),
    async close() {
      await Promise.all([runners.close(), telemetry.close()]);
      redis?.publisher.disconnect();
      redis?.subscriber.disconnect();
      await Promise.all([guarded.close(), direct.close()]);
    },
  };
}
