import { type Command, Option } from "commander";
import { JSON_FLAG } from "../flags.ts";

export function ruleCommands(program: Command): void {
  const rules = program
    .command("rules")
    .description("see, change and export what agents have learned, with an admin key");

  rules
    .command("list")
    .description("list rules, newest first")
    .option("--agent <name>", "only this agent's")
    .addOption(
      new Option("--status <status>", "only these").choices(["active", "pending", "rejected", "withdrawn", "revoked"]),
    )
    .option(...JSON_FLAG)
    .action(async (options) => (await import("./rules.ts")).listRules(options));

  rules
    .command("edit")
    .description("propose a new version of a rule")
    .argument("<id>")
    .argument("<text>")
    .option(...JSON_FLAG)
    .action(async (id, text, options) => (await import("./rules.ts")).editRule(id, text, options));

  rules
    .command("revoke")
    .description("take a rule out of later prompts")
    .argument("<id>")
    .option(...JSON_FLAG)
    .action(async (id, options) => (await import("./rules.ts")).revokeRule(id, options));

  rules
    .command("export")
    .description("print the rules in force as part of a config")
    .argument("[file]", "a config to add them to, in place of printing")
    .option(...JSON_FLAG)
    .action(async (file, options) => (await import("./rules.ts")).exportRules(file, options));
}
