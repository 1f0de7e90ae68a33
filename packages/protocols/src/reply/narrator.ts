import type { PublicEvent } from "@arreio/contract";
import { ASK_USER, CLIENT, type Config } from "@arreio/core";
import { parseCursor, type Viewed } from "@arreio/runtime";
import { block, type Part, type ShownCall, type Stream } from "./parts.ts";

type Event<Type> = Extract<PublicEvent, { type: Type }>;

/** Turns a session's events into the parts of one run's reply. */
export class Narrator {
  readonly #config: Config;
  readonly #runId: string;
  #agent: string;
  /** The calls that the client has, and those of its own that it will get when they are handed out or have ended. */
  readonly #shown: Map<string, ShownCall>;
  readonly #deferred = new Map<string, ShownCall>();
  #stepId = "";
  #open: { stream: Stream; id: string } | undefined;
  /** The last step's text, and whether it is still kept from the client. */
  #text = "";
  #isHeld = false;
  #isTruncated = false;

  constructor(config: Config, agent: string, runId: string, shown: ShownCall[]) {
    this.#config = config;
    this.#agent = agent;
    this.#runId = runId;
    this.#shown = new Map(shown.map((call) => [call.callId, call]));
  }

  read({ id: cursor, event }: Viewed): Part[] {
    const isOwn = event.runId === this.#runId;
    // A child's call is shown only if the user was asked about it.
    if (!isOwn && !("callId" in event && this.#shown.has(event.callId ?? ""))) return [];
    const id = () => `${this.#runId}.${parseCursor(cursor)?.seq}`;

    switch (event.type) {
      case "session.handedOff":
        this.#agent = event.agent;
        return [];
      case "step.started":
        return this.#beginStep(id());
      case "text.delta":
        this.#text += event.text;
        return this.#isHeld ? [] : this.#delta("text", event.text);
      case "reasoning.delta":
        return this.#delta("reasoning", event.text);
      case "step.finished":
        this.#isTruncated = event.truncated ?? false;
        return this.#close();
      case "text.reset":
      case "answer.rejected":
        this.#text = "";
        return this.#close(true);
      case "message.added":
        return this.say(id(), event.text);
      case "tool.started":
        return this.#started(event);
      case "tool.finished":
        return this.#finished(event);
      case "run.ended":
        return this.#ended(event, id());
      default:
        return [];
    }
  }

  say(id: string, text: string): Part[] {
    return [...this.#settle(), ...block(id, text)];
  }

  /** Ends the step's text. One that was held turns out not to be the answer, and so needs no check. */
  #settle(): Part[] {
    const parts = [...this.#close(), ...(this.#isHeld ? block(this.#stepId, this.#text) : [])];
    this.#isHeld = false;
    return parts;
  }

  /** For a reply that ends in the middle of a step. What is held has not been checked, and stays unsaid. */
  cut(): Part[] {
    return this.#close();
  }

  #beginStep(id: string): Part[] {
    const parts = this.#settle();
    this.#stepId = id;
    this.#text = "";
    // No chat client can take text back, so an answer that has checks to pass is held until it has.
    this.#isHeld = this.#config.agents.get(this.#agent)?.answer !== undefined;
    return [...parts, { type: "step", id }];
  }

  #delta(stream: Stream, text: string): Part[] {
    const id = stream === "text" ? this.#stepId : `${this.#stepId}.reasoning`;
    const opening: Part[] = this.#open?.id === id ? [] : [...this.#close(), { type: "begin", stream, id }];
    this.#open = { stream, id };
    return [...opening, { type: "delta", stream, id, text }];
  }

  #close(isDropped?: true): Part[] {
    const open = this.#open;
    this.#open = undefined;
    return open ? [{ type: "end", ...open, isDropped }] : [];
  }

  #started({ callId, tool, input, parentCallId }: Event<"tool.started">): Part[] {
    if (parentCallId || tool === ASK_USER) return this.#settle();
    const call = { callId, tool, input: input ?? this.#shown.get(callId)?.input ?? {} };
    // Some clients run a tool of theirs as soon as they see it called, even one that the gate has refused.
    if (this.#config.tools.get(tool)?.type === CLIENT && !this.#shown.has(callId)) {
      this.#deferred.set(callId, call);
      return this.#settle();
    }
    this.#shown.set(callId, call);
    return [...this.#settle(), { type: "call", call }];
  }

  #finished({ callId, status, result = null }: Event<"tool.finished">): Part[] {
    const call = this.#deferred.get(callId);
    const ended: Part = { type: "result", callId, status, result };
    if (call) return [{ type: "call", call }, ended];
    return this.#shown.has(callId) ? [ended] : [];
  }

  #ended(end: Event<"run.ended">, id: string): Part[] {
    const sent = this.#isHeld ? "" : this.#text.trim();
    const output = end.quiet ? "" : end.output.trim();
    const rest = output.startsWith(sent) ? output.slice(sent.length).trim() : output;
    return [...this.#close(), ...block(id, rest), { type: "ended", end, isTruncated: this.#isTruncated }];
  }
}
