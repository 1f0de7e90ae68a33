import type { PublicEvent } from "@arreio/client";
import { oneLine, plain } from "../output.ts";

const MAX_INPUT_CHARS = 200;

export interface Screen {
  /** Whether a person reads `say` as it is written. */
  live: boolean;
  /** The agent's words. */
  say(text: string): void;
  /** A line about anything else. */
  remark(line: string): void;
}

/**
 * Shows one run. Printed text cannot be taken back, so when a step starts again a person is told, and a program gets
 * each step's text only once it is final.
 */
export class Transcript {
  readonly #screen: Screen;
  #draft = "";
  #lastSaid = "";

  constructor(screen: Screen) {
    this.#screen = screen;
  }

  show(event: PublicEvent): void {
    switch (event.type) {
      case "text.delta":
        if (!this.#screen.live) return;
        this.#draft += event.text;
        this.#screen.say(plain(event.text));
        return;
      case "text.reset":
        if (this.#endDraft()) this.#remark("That was cut short. Disregard it.");
        return;
      case "step.finished":
        this.#finish(event.text);
        return;
      case "tool.started":
        this.#remark(`${event.tool} ${JSON.stringify(event.input)?.slice(0, MAX_INPUT_CHARS) ?? "…"}`);
        return;
      case "tool.finished":
        this.#remark(`${event.tool}: ${event.status}`);
        return;
      case "approval.requested":
        if (event.kind === "outcome") this.#remark(`A person must settle ${event.tool}: ${event.approvalId}`);
        else this.#remark(`${event.tool} needs approval${event.summary ? `: ${event.summary}` : ""}`);
        return;
      case "approval.decided":
        this.#remark(`Approval ${event.approvalId}: ${event.status}`);
        return;
      case "message.added":
        this.#screen.say(`${plain(event.text || `(${event.template?.name})`)}\n`);
        return;
      case "session.handedOff":
        this.#remark(`Handed to ${event.agent}`);
        return;
      case "session.takenOver":
        this.#remark("A person has taken over");
        return;
      case "session.handedBack":
        this.#remark("The agent is back");
        return;
      case "session.closed":
        this.#remark(`The session was closed: ${event.reason}`);
        return;
      case "attachment.read":
        if (event.error) this.#remark(`${event.name} could not be read: ${event.error}`);
        return;
      case "answer.rejected":
        this.#lastSaid = "";
        this.#remark(`That answer failed the agent's checks${event.failedCheck ? `: ${event.failedCheck}` : "."}`);
        return;
      case "context.compacted":
        this.#remark(`Making room in the context: ${event.action}`);
        return;
      case "recovery.attempted":
        this.#remark(`Recovering: ${event.rung}`);
        return;
      case "run.ended": {
        // A run that stops early may end with a notice, which no step said.
        const { output, stopReason, problem } = event;
        const repeats = `${output}\n`.startsWith(`${this.#lastSaid}\n`);
        this.#finish(repeats ? output.slice(this.#lastSaid.length).trim() : output);
        if (stopReason !== "completed" && !event.quiet) this.#remark(`The run ended: ${stopReason}`);
        if (problem) this.#remark(problem.suggestion);
      }
    }
  }

  #finish(text: string): void {
    if (this.#endDraft() !== text && text) this.#screen.say(`${plain(text)}\n`);
    this.#lastSaid = text;
  }

  /** Ends the line that is being streamed, and returns what was on it. */
  #endDraft(): string {
    const draft = this.#draft;
    if (draft) this.#screen.say("\n");
    this.#draft = "";
    return draft;
  }

  #remark(line: string): void {
    this.#screen.remark(oneLine(line));
  }
}
