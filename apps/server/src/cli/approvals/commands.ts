import { Argument, type Command, InvalidArgumentError, Option } from "commander";
import { JSON_FLAG } from "../flags.ts";

export function approvalCommands(program: Command): void {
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
    (await import("./approvals.ts")).approveOrReject(id, true, options),
  );

  decisionCommand("reject", "refuse a call, a memory or a rule; of a call, the model reads the reason").action(
    async (id, options) => (await import("./approvals.ts")).approveOrReject(id, false, options),
  );

  decisionCommand("settle", "say what became of a call whose outcome is unknown")
    .addArgument(new Argument("<outcome>").choices(["happened", "not-happened"]))
    .option("--result <json>", "what the call gave, if it happened; its undo may need that", parseJson)
    .action(async (id, outcome, options) =>
      (await import("./approvals.ts")).settle(id, outcome === "happened", options),
    );
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new InvalidArgumentError("Write it as JSON.");
  }
}
