import type { Command } from "commander";
import { addPair, BASE_FILE_FLAG, JSON_FLAG, parseCount, parseUsd } from "../flags.ts";
import { parseTime } from "../times.ts";

export function explainCommands(program: Command): void {
  program
    .command("why")
    .description("tell what a run did and why, with an admin key")
    .argument("<run>")
    .option("--step <n>", "print the request that the model saw at this step", parseCount)
    .option("--attempt <n>", "of that step, in place of its last", parseCount)
    .option(...JSON_FLAG)
    .action(async (id, options) => (await import("./why.ts")).why(id, options));

  withRunFilters(program.command("runs").description("list runs, newest first"))
    .option("--limit <n>", "the most to list", parseCount, 50)
    .option(...JSON_FLAG)
    .action(async (options) => (await import("./runs.ts")).listRuns(options));

  withRunFilters(program.command("replay"))
    .description("rebuild past requests, and try another config on past calls, with an admin key")
    .argument("[run]", "only this one, in place of filters")
    .option("--config <file|version>", "list the calls that this config would judge differently")
    .option("--fail-on-change", "exit with 1 if there are any")
    .option(...JSON_FLAG)
    .action(async (id, options) => (await import("./replay.ts")).replay(id, options));

  program
    .command("map")
    .description("list every action that a config can cause, with no server")
    .argument("<file>", "YAML or JSON")
    .option(...BASE_FILE_FLAG)
    .option(...JSON_FLAG)
    .action(async (file, options) => (await import("./map.ts")).map(file, options));
}

/** The options have the names of the API's filters. */
function withRunFilters(command: Command): Command {
  return command
    .option("--agent <name>", "only runs of sessions opened with this agent")
    .option("--user <id>", "only this user's")
    .option("--metadata <key=value>", "only those of sessions with this metadata; may be repeated", addPair)
    .option("--tool <name>", "only those that asked for this tool")
    .option("--status <status>", "only those with this status, such as waiting")
    .option("--stop-reason <reason>", "only those that ended so, such as failed")
    .option("--min-cost-usd <usd>", "only those that cost this or more", parseUsd)
    .option("--max-cost-usd <usd>", "only those that cost this or less", parseUsd)
    .option("--since <time>", "only from this day or time, or this long ago, such as 7d", parseTime)
    .option("--until <time>", "only before it", parseTime);
}
