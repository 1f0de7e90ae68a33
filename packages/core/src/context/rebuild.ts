import { type Config, withMembers } from "../config/config.ts";
import type { Event } from "../events.ts";
import type { ModelRequest } from "../model.ts";
import { findRun, type State } from "../state.ts";
import { contextOf } from "./context.ts";
import { PIPELINE_VERSION, prepare } from "./prepare.ts";

/** With a `problem`, the request is not the one that was sent, if there is one at all. */
type Rebuilt = { request?: ModelRequest; problem?: string };

/** The request of a past step, from the state just before it and the config that its run pinned. */
export function rebuild(pinned: Config, state: State, step: Event<"step.started">): Rebuilt {
  const run = findRun(state, step.runId);
  const context = run && contextOf(withMembers(pinned, run.members), state, run);
  if (!context) return { problem: "This server no longer has the step's model." };
  // The operator's model is in no config, and may be another by now.
  const { request, started } = prepare({
    ...context,
    model: { ...context.model, provider: step.provider, name: step.model },
  });
  if (started.hash === step.hash) return { request };
  if (step.pipeline !== PIPELINE_VERSION) return { request, problem: "Another release built requests differently." };
  const problem =
    started.prefix === step.prefix
      ? "Its messages differ, as they do once an erasure has taken words out of the journal."
      : "Its instructions or tools differ, as they do once a release or the operator has changed a built-in tool.";
  return { request, problem };
}
