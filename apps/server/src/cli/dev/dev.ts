import { startServer } from "../../server.ts";
import { type Environment, readOperatorModel, readSettings, readStorageSettings } from "../../settings.ts";
import { plain } from "../output.ts";
import { stopRequested } from "../signals.ts";
import { announceReady, type Example, packagedExamples, serviceAddresses, startExample } from "./example.ts";
import { openKeptTenants } from "./kept-tenants.ts";
import { keptKey } from "./keys.ts";
import { loadExample } from "./load.ts";
import { startStandIn } from "./stand-in.ts";
import { describeBriefly, describeConsole, describeServer, describeTenant } from "./welcome.ts";

export async function dev(folder: string | undefined): Promise<void> {
  const examples: Example[] = [];
  for (const each of folder ? [folder] : await packagedExamples()) examples.push(await startExample(each));
  const standIn = readOperatorModel(process.env) ? undefined : await startStandIn(examples);
  const settings = readSettings({ ...withDefaults(process.env), ...standIn?.environment });
  const egressAllow = [...settings.egressAllow, ...examples.flatMap(serviceAddresses)];

  const server = await startServer({ ...settings, egressAllow });
  const stopped = stopRequested();
  try {
    const operator = { url: server.url as string, key: settings.operatorKey };
    const sections = [describeServer(operator.url, settings, standIn !== undefined)];
    const kept = await openKeptTenants(settings.dataDir);
    let first: { tenant: string; key: string } | undefined;
    for (const example of examples) {
      const key = await loadExample(example, operator, kept.entry).finally(kept.save);
      await announceReady(example, operator.url, key);
      const describe = first ? describeBriefly : describeTenant;
      sections.push(await describe(example, { url: operator.url, key }));
      first ??= { tenant: example.id, key };
    }
    if (first) sections.push(describeConsole(operator, first));
    console.log(plain(`${sections.join("\n\n")}\n\nCtrl-C stops it.`));
    await stopped;
  } finally {
    // The server goes first, since a run that it lets end may need the others.
    await server.close();
    await Promise.all([standIn, ...examples].map((started) => started?.close?.()));
  }
  process.exit();
}

function withDefaults(environment: Environment): Environment {
  const { dataDir } = readStorageSettings(environment);
  const given = (name: string) => environment[name]?.trim();
  return {
    ...environment,
    ARREIO_OPERATOR_KEY: given("ARREIO_OPERATOR_KEY") || keptKey(dataDir, "operator.key"),
    ARREIO_SECRET_KEY: given("ARREIO_SECRET_KEY") || keptKey(dataDir, "secret.key"),
    ARREIO_LOG_LEVEL: given("ARREIO_LOG_LEVEL") || "warn",
  };
}
