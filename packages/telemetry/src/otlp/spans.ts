import { type Call, type Event, type Run, type StopReason, shownText } from "@arreio/core";
import type { Moment } from "@arreio/runtime";
import { type Attributes, SpanKind } from "@opentelemetry/api";
import { callOf } from "../measures.ts";
import { asContent, asMessages, errorOf, modelAttributes, type ProviderOf, spentAttributes } from "./conventions.ts";

/** A span that has just ended, in the journal's terms. `id` and `parent` are of runs, steps and calls. */
export interface Sketch {
  id: string;
  /** With none, it is the caller's span, if there was one. */
  parent: string | undefined;
  name: string;
  kind?: SpanKind;
  startedAt: number;
  error?: string;
  attributes: Attributes;
  events?: SpanEvent[];
}

type SpanEvent = { type: Event["type"]; at: number; facts: Attributes };
type Step = Event<"step.started">;

/** A run that stopped for one of these did as it was asked. */
const SOUND_STOPS: StopReason[] = ["completed", "escalated", "cancelled"];

/** Says which spans an event ends, from nothing but the event and its run as that stood just before. */
export class Spans {
  readonly #providerOf: ProviderOf;
  readonly #withContent: boolean;

  constructor(providerOf: ProviderOf, withContent: boolean) {
    this.#providerOf = providerOf;
    this.#withContent = withContent;
  }

  endedBy(event: Event, run: Run, commit: Moment[]): Sketch[] {
    const { openStep } = run;
    switch (event.type) {
      case "run.ended":
        return [this.#run(event, run)];
      case "step.finished":
        return openStep ? [this.#finishedStep(event, openStep, run)] : [];
      case "step.failed":
        return openStep ? [this.#step(openStep, run, spentAttributes(event), errorOf(event))] : [];
      case "call.finished":
      case "call.refused":
      case "call.nested":
        return [this.#call(event, run, commit)];
      case "run.resumed": {
        if (event.cause === "wait") return [];
        const cut = openStep ? [this.#step(openStep, run, {}, event.cause)] : [];
        return [...cut, instant(event, commit, { "arreio.resume.cause": event.cause })];
      }
      case "alert.raised":
        return [instant(event, commit, { "arreio.alert.kind": event.kind, "arreio.rule": event.rule })];
      default:
        return [];
    }
  }

  #run({ stopReason, code, output }: Event<"run.ended">, run: Run): Sketch {
    const workflow = run.kind === "agent" ? undefined : (run.flow?.tool ?? run.kind);
    const operation = workflow ? "invoke_workflow" : "invoke_agent";
    return {
      id: run.id,
      parent: run.parent?.callId,
      name: `${operation} ${workflow ?? run.agent}`,
      startedAt: run.receivedAt,
      error: SOUND_STOPS.includes(stopReason) ? undefined : (code ?? stopReason),
      attributes: {
        "gen_ai.operation.name": operation,
        "gen_ai.workflow.name": workflow,
        "arreio.stop_reason": stopReason,
        "arreio.config.version": run.start?.configVersion,
        "arreio.steps": run.steps,
        "arreio.recoveries": run.recoveries,
        ...spentAttributes(run),
        ...(this.#withContent && {
          "gen_ai.input.messages": workflow ? undefined : asMessages("user", run.input),
          "gen_ai.output.messages": asMessages("assistant", output, stopReason),
        }),
      },
    };
  }

  #finishedStep(event: Event<"step.finished">, step: Step, run: Run): Sketch {
    const finish =
      event.finish === "stop" && event.parts.some(({ type }) => type === "call") ? "tool_call" : event.finish;
    return this.#step(step, run, {
      "gen_ai.response.finish_reasons": [finish],
      ...spentAttributes(event),
      ...(this.#withContent && { "gen_ai.output.messages": asMessages("assistant", shownText(event), finish) }),
    });
  }

  /** Each attempt has a span, and one that follows a failure says by which rung. */
  #step(step: Step, { id, rung, recoveries }: Run, outcome: Attributes, error?: string): Sketch {
    return {
      id: `${id}/${step.step}/${recoveries}/${step.at}`,
      parent: id,
      name: `chat ${step.model}`,
      kind: SpanKind.CLIENT,
      startedAt: step.at,
      error,
      attributes: { ...modelAttributes(step, this.#providerOf), "arreio.step": step.step, ...outcome },
      events: rung && [{ type: "recovery.attempted", at: step.at, facts: { "arreio.rung": rung } }],
    };
  }

  #call(event: Event<"call.finished" | "call.refused" | "call.nested">, run: Run, commit: Moment[]): Sketch {
    const isNested = event.type === "call.nested";
    const id = isNested ? event.id : event.callId;
    const call = callOf(run, id);
    const { rule, input } = event.type === "call.finished" ? (call?.started ?? {}) : event;
    // A name that the model made up is its own text, and so is content.
    const tool = call?.started || isNamedIn(run, event.tool) ? event.tool : undefined;
    const events = [...(call ? eventsOf(call) : []), ...rungsAfter(event, commit)];
    return {
      id,
      parent: isNested ? event.callId : run.id,
      name: tool ? `execute_tool ${tool}` : "execute_tool",
      startedAt: Math.min(call?.started?.at ?? event.at, ...events.map(({ at }) => at)),
      error: event.status === "ok" || event.status === "cancelled" ? undefined : event.status,
      attributes: {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": tool,
        "gen_ai.tool.call.id": id,
        "arreio.call.status": event.status,
        "arreio.call.effect": call?.started?.effect,
        "arreio.call.attempts": call?.started?.attempt,
        "arreio.rule": rule || undefined,
        ...(this.#withContent && {
          "gen_ai.tool.call.arguments": asContent(input ?? {}),
          "gen_ai.tool.call.result": isNested ? undefined : asContent(event.excerpt ?? event.result),
        }),
      },
      events,
    };
  }
}

/** Whether the config has this tool. Only an agent's calls are a model's. */
function isNamedIn({ kind, tools, start }: Run, tool: string): boolean {
  return kind !== "agent" || tools.includes(tool) || Object.hasOwn(start?.withheld ?? {}, tool);
}

/** The last of each that the call went through. */
function eventsOf({ approval, started, wait, failure }: Call): SpanEvent[] {
  const { request, decision } = approval ?? {};
  const noted = ({ type, at }: Event, facts: Attributes = {}) => ({ type, at, facts });
  return [
    request && noted(request, { "arreio.approval.id": request.approvalId }),
    decision && noted(decision, { "arreio.approval.status": decision.status }),
    request && started && noted(started),
    wait && noted(wait, { "arreio.wait.kind": wait.for.kind }),
    failure && noted(failure, { "arreio.call.in_doubt": failure.inDoubt }),
  ].filter((event) => event !== undefined);
}

/** The rungs that a weak search fired are committed with its result. */
function rungsAfter(ended: Event, commit: Moment[]): SpanEvent[] {
  if (ended.type !== "call.finished" || !ended.weak) return [];
  return commit.flatMap(({ event }) =>
    event.type === "recovery.attempted" && event.tool === ended.tool
      ? { type: event.type, at: ended.at, facts: { "arreio.rung": event.rung } }
      : [],
  );
}

/** For what a run no longer knows when it ends, and so cannot be an event of its span. */
function instant(event: Event, commit: Moment[], attributes: Attributes): Sketch {
  const { type, runId, at } = event;
  const place = commit.findIndex((moment) => moment.event === event);
  return { id: `${runId}/${type}/${at}/${place}`, parent: runId, name: type, startedAt: at, attributes };
}
