#!/usr/bin/env node
import { Command, Option } from "commander";
import { VERSION } from "../root.ts";
import { approvalCommands } from "./approvals/commands.ts";
import { evalCommands } from "./eval/commands.ts";
import { explainCommands } from "./explain/commands.ts";
import { BASE_FILE_FLAG, JSON_FLAG } from "./flags.ts";
import { fleetCommands } from "./fleet/commands.ts";
import { fail } from "./output.ts";
import { ruleCommands } from "./rules/commands.ts";
import { usageCommands } from "./usage/commands.ts";

// Each command loads its own code when it runs, so that none pays for the server unless it needs one.
const program = new Command("arreio")
  .description("A multi-tenant agent harness server.")
  .version(VERSION)
  .configureOutput({ outputError: (message) => fail(new Error(message.replace(/^error: /, ""))) })
  .addHelpText("after", "\nA command that calls a server finds it at ARREIO_URL, and uses the key in ARREIO_KEY.");

program
  .command("dev")
  .description("run a server for trying things out, with example tenants")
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

for (const add of [approvalCommands, ruleCommands, fleetCommands, explainCommands, evalCommands, usageCommands])
  add(program);

function collect(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

// A reader that has seen enough, such as `head`, is no fault.
process.stdout.on("error", (error) => (error.code === "EPIPE" ? process.exit() : fail(error)));
await program.parseAsync().catch(fail);
