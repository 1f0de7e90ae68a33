import { type Command, InvalidArgumentError, Option } from "commander";
import { addPair, JSON_FLAG, parseCount, parseUsd } from "../flags.ts";
import { parseTime } from "../times.ts";

const FIRST_TENANTS = 3;
const ROLLOUT_FLAGS = ["tenants", "dryRun", "since", "first", "watch", "skipInvalid", "rollback", "yes"];
const UNIT_MS = { s: 1_000, m: 60_000, h: 3_600_000 };

export function fleetCommands(program: Command): void {
  program
    .command("apply")
    .description("make a file the tenant's config; or with --base and the operator's key, roll a base out")
    .argument("[file]", "YAML or JSON; with --base, its newest version if left out")
    .option("--base <name>", "store the file as a version of this base")
    .option("--tenants <ids>", "then move these to it, with commas between them, or all that are on the base")
    .option("--dry-run", "change nothing, and list what would change, with past calls judged again")
    .option(
      "--since <time>",
      "in a dry run, judge calls from this day or time, or this long ago; 7d if left out",
      parseTime,
    )
    .option("--first <n>", "how many tenants go ahead of the rest", parseCount, FIRST_TENANTS)
    .option("--watch <duration>", "wait this long after those, and roll back if a run of theirs fails", parseWait)
    .option("--skip-invalid", "leave out the tenants that it is not valid for, in place of stopping")
    .option("--rollback <version>", "in place of a file, make this earlier version the newest", parseCount)
    .option("-y, --yes", "do not ask before going on to the rest, as it does at a terminal")
    .option(...JSON_FLAG)
    .action(async (file, options, command: Command) => {
      if (options.base !== undefined) return (await import("./apply-base.ts")).applyBase(file, options);
      const stray = command.options.find(
        (option) =>
          ROLLOUT_FLAGS.includes(option.attributeName()) &&
          command.getOptionValueSource(option.attributeName()) === "cli",
      );
      if (stray) throw new Error(`${stray.long} needs --base.`);
      if (file === undefined) throw new Error("Name the file to apply.");
      return (await import("../apply.ts")).apply(file, options);
    });

  program
    .command("reseal")
    .description("encrypt afresh all that is under a fallback of ARREIO_SECRET_KEY, with the operator's key")
    .option(...JSON_FLAG)
    .action(async (options) => (await import("./reseal.ts")).reseal(options));

  const tenant = program.command("tenant").description("manage tenants, with the operator's key");
  const command = (name: string, description: string) =>
    tenant
      .command(name)
      .description(description)
      .option(...JSON_FLAG);
  const actions = () => import("./tenant.ts");
  const VAR_FLAG = ["--var <name=value>", "a variable for its config; may be repeated", addPair] as const;

  command("create", "create a tenant, and show its admin key once")
    .argument("<id>")
    .option(...VAR_FLAG)
    .option("--base <name>", "start its config as this base")
    .action(async (id, options) => (await actions()).createTenant(id, options));

  command("list", "list every tenant")
    .option("--base <name>", "only those on this base")
    .action(async (options) => (await actions()).listTenants(options));

  command("set", "change some of a tenant's variables and caps; a cap of none is lifted")
    .argument("<id>")
    .option(...VAR_FLAG)
    .addOption(capOption("--daily-usd <usd>", "what it may spend in a day", parseUsd))
    .addOption(capOption("--monthly-usd <usd>", "and in a month", parseUsd))
    .addOption(capOption("--concurrent-runs <n>", "how many of its runs may work at once", parseCount))
    .action(async (id, options) => (await actions()).setTenant(id, options));

  command("suspend", "refuse a tenant's requests and hold its runs, which are kept")
    .argument("<id>")
    .action(async (id, options) => (await actions()).suspendTenant(id, true, options));

  command("resume", "end a suspension")
    .argument("<id>")
    .action(async (id, options) => (await actions()).suspendTenant(id, false, options));

  command("reissue-key", "show a new admin key once, and revoke the earlier ones")
    .argument("<id>")
    .action(async (id, options) => (await actions()).reissueKey(id, options));

  command("export", "write a suspended tenant to a new file, with its secrets under ARREIO_TRANSFER_KEY")
    .argument("<id>")
    .argument("<file>")
    .action(async (id, file, options) => (await import("./archive.ts")).exportTenant(id, file, options));

  command("import", "create a tenant from such a file, with the same ARREIO_TRANSFER_KEY")
    .argument("<file>")
    .action(async (file, options) => (await import("./archive.ts")).importTenant(file, options));

  command("delete", "delete a tenant and all its data")
    .argument("<id>")
    .option("-y, --yes", "do not ask first, as it does at a terminal")
    .action(async (id, options) => (await actions()).deleteTenant(id, options));
}

function capOption(flags: string, description: string, parse: (text: string) => number): Option {
  return new Option(flags, description).argParser((text) => (text === "none" ? text : parse(text)));
}

function parseWait(text: string): number {
  const [, amount, unit] = /^(\d{1,3})([smh])$/.exec(text) ?? [];
  if (!unit) throw new InvalidArgumentError("Write it as a duration, such as 30s or 10m.");
  return Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS];
}
