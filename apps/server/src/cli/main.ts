#!/usr/bin/env node
import { Argument, Command, InvalidArgumentError, Option } from "commander";
import { VERSION } from "../root.ts";
import { evalCommands } from "./eval/commands.ts";
import { explainCommands } from "./explain/commands.ts";
import { BASE_FILE_FLAG, JSON_FLAG } from "./flags.ts";
import { fleetCommands } from "./fleet/commands.ts";
import { fail } from "./output.ts";
import { usageCommands } from "./usage/commands.ts";

// Each command loads its own code when it runs, so that none pays for the server unless it needs one.
const program = new Command("arreio")
  .description("A multi-tenant agent harness server.")
  .version(VERSION)
  .configureOutput({ outputError: (message) => fail(new Error(message.replace(/^error: /, ""))) })
  .addHelpText("after", "\nA command that calls a server finds it at ARREIO_URL, and uses the key in ARREIO_KEY.");

program
  .command("dev")
  .description("run a server for trying things out, with an example tenant")
  .argument("[dir]", "a folder with an arreio.yaml, in place of the examples")
  .action(async (folder) => (await import("./dev/dev.ts")).dev(folder));

program
  .command("serve")
  .description("run the server")
  .addOption(new Option("--role <role>", "what this process does").choices(["all", "api", "worker"]).default("all"))
  .action(async (options) => (await import("./serve.ts")).serve(options));

program
  .command("migrate")
  .description("bring the database and every tenant up to this release")
  .option(...JSON_FLAG)
  .action(async (options) => (await import("./migrate.ts")).migrateAll(options));

program
  .command("check")
  .description("check a tenant's config or a base, with no server")
  .argument("<file>", "YAML or JSON")
  .option(...BASE_FILE_FLAG)
  .option(...JSON_FLAG)
  .action(async (file, options) => (await import("./check.ts")).check(file, options));

program
  .command("import")
  .description("write tools from a description of an API, with no server")
  .command("openapi")
  .description("print a spec's operations as http tools, for review")
  .argument("<file>", "OpenAPI 3 or Swagger 2, in YAML or JSON")
  .option("--base-url <url>", "the API's address, in place of the spec's; may be {vars.NAME}")
  .option("--tag <tag>", "only operations with this tag; may be repeated", collect)
  .option("--operation <id>", 'only this one, by operationId or as "GET /path"; may be repeated', collect)
  .option("--prefix <name>", "starts the name of each tool and secret")
  .option("-o, --output <file>", "a new file to write, in place of printing")
  .action(async (file, options) => (await import("./import-openapi.ts")).importSpec(file, options));

program
  .command("knowledge")
  .description("fill collections of documents, with an admin key")
  .command("load")
  .description("put a folder's documents in a collection, each under its path")
  .argument("<collection>")
  .argument("<dir>")
  .option(...JSON_FLAG)
  .action(async (collection, folder, options) => (await import("./knowledge.ts")).load(collection, folder, options));

program
  .command("vm")
  .description("prepare the microVM that runs Python and a shell")
  .command("build")
  .description("build its image from Debian's packages")
  .argument("[dir]", "where to put it, in place of ARREIO_VM_IMAGE or the data folder")
  .option("--mirror <url>", "a mirror of Debian, in place of this host's apt sources")
  .option("--suite <name>", "the release of Debian, in place of this host's, or with --mirror of bookworm")
  .option("--include <packages>", "more of Debian's packages, with commas between them")
  .option(...JSON_FLAG)
  .action(async (folder, options) => (await import("./vm.ts")).buildVm(folder, options));

program
  .command("chat")
  .description("talk to an agent, one message a line; /attach PATH adds a file to the next")
  .argument("<agent>")
  .option("--user <id>", "who is talking; needed unless ARREIO_KEY is a user's token")
  .option("--session <id>", "carry on this session, in place of a new one")
  .action(async (agent, options) => (await import("./chat/chat.ts")).chat(agent, options));

const approvals = program.command("approvals").description("see and decide what runs are waiting to be told");

function approvalCommand(name: string, description: string): Command {
  return approvals
    .command(name)
    .description(description)
    .option("--user <id>", "act as this user, in place of the key's own rights")
    .option(...JSON_FLAG);
}

function decisionCommand(name: string, description: string): Command {
  return approvalCommand(name, description).argument("<id>").option("--reason <text>", "why; kept with the decision");
}

approvalCommand("list", "list the approvals that you may decide, newest first")
  .addOption(
    new Option("--status <status>", "which ones")
      .choices(["pending", "approved", "rejected", "expired", "withdrawn"])
      .default("pending"),
  )
  .action(async (options) => (await import("./approvals.ts")).listApprovals(options));

decisionCommand("approve", "let a call be made, or a memory or a rule enter prompts").action(async (id, options) =>
  (await import("./approvals.ts")).rule(id, true, options),
);

decisionCommand("reject", "refuse a call, a memory or a rule; of a call, the model reads the reason").action(
  async (id, options) => (await import("./approvals.ts")).rule(id, false, options),
);

decisionCommand("settle", "say what became of a call whose outcome is unknown")
  .addArgument(new Argument("<outcome>").choices(["happened", "not-happened"]))
  .option("--result <json>", "what the call gave, if it happened; its undo may need that", parseJson)
  .action(async (id, outcome, options) => (await import("./approvals.ts")).settle(id, outcome === "happened", options));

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

for (const add of [fleetCommands, explainCommands, evalCommands, usageCommands]) add(program);

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError("Write it as JSON.");
  }
}

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

// A reader that has seen enough, such as `head`, is no fault.
process.stdout.on("error", (error) => (error.code === "EPIPE" ? process.exit() : fail(error)));
await program.parseAsync().catch(fail);
