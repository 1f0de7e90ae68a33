import { type Command, Option } from "commander";

export function usageCommands(program: Command): void {
  program
    .command("usage")
    .description("report runs, tokens, cost and quality, with an admin key")
    .option("--since <day>", "this day and after, in UTC, such as 2027-01-01")
    .option("--until <day>", "before this day")
    .option("--agent <name>", "only this agent")
    .option("--user <id>", "only this user")
    .option("--model <name>", "only this model, by its name at the provider")
    .option("--group-by <list>", "any of day, user, agent and model, with commas between them", "day")
    .addOption(new Option("--tenants", "a row for each tenant, with the operator's key").conflicts(["user", "groupBy"]))
    .option("--json", "print JSON, with every figure")
    .addOption(new Option("--csv", "print CSV for a spreadsheet, with every figure").conflicts("json"))
    .addOption(
      new Option("--decimal <mark>", "print CSV with this decimal mark; with comma, semicolons part the fields")
        .choices(["point", "comma"])
        .implies({ csv: true })
        .conflicts("json"),
    )
    .action(async (options) => (await import("./usage.ts")).printUsage(options));
}
