import { type Command, checkAnswer, MAX_CRASHES, next, scopeWithClaims } from "@arreio/core";
import type { Batch } from "../batch.ts";
import type { Action, Move } from "../moves.ts";
import { agentOf, areFor, type Rules } from "../rules.ts";
import { planCalls } from "./calls.ts";
import { stepFlow } from "./flow.ts";
import { startRun } from "./start-run.ts";
import { planStep } from "./step.ts";
import { stopRun } from "./stop-run.ts";
import { showWaitsAbove } from "./waits.ts";

/** A backstop: every command ends a run or a call, or moves it on, and a session has far fewer than this. */
const MAX_COMMANDS_PER_COMMIT = 10_000;

/** Carries out the loop's commands as far as writing events can, and returns the first thing that takes more. */
export async function plan(batch: Batch, rules: Rules | undefined): Promise<Move> {
  for (let count = 0; count < MAX_COMMANDS_PER_COMMIT; count++) {
    const command = next(batch.state);
    if (!command) return { type: "idle" };

    if (areFor(rules, command.run)) {
      const action = await carryOut(batch, rules, command);
      if (action) return action;
    } else if (command.type === "stop" && command.run.crashes >= MAX_CRASHES) {
      // Loading its rules may be the very thing that keeps failing.
      await stopRun(batch, undefined, command.run, command.stop);
    } else {
      return { type: "loadRules" };
    }
  }
  throw new Error(`The loop gave ${MAX_COMMANDS_PER_COMMIT} commands without getting anywhere.`);
}

async function carryOut(batch: Batch, rules: Rules, command: Command): Promise<Action | undefined> {
  const { run } = command;
  switch (command.type) {
    case "start":
      return startRun(batch, rules, run);
    case "resume":
      batch.add({ type: "run.resumed", runId: run.id, cause: "wait" });
      showWaitsAbove(batch, run, []);
      return undefined;
    case "stepFlow":
      return stepFlow(batch, rules, run);
    case "step":
      return planStep(batch, rules, run);
    case "checkAnswer": {
      const verdict = checkAnswer(agentOf(rules), run, scopeWithClaims(rules.present, run));
      batch.add({ type: "answer.checked", runId: run.id, ...verdict });
      return undefined;
    }
    case "runCalls":
      return planCalls(batch, rules, run, command.calls);
    case "stop":
      return stopRun(batch, rules, run, command.stop);
  }
}
