import type { PublicEvent } from "@arreio/contract";
import { type Event, type JournalEvent, shownText, textOf } from "@arreio/core";
import type { Piece } from "../ports/bus.ts";
import { type Cursor, formatCursor } from "./cursor.ts";
import { isWaitingOutside, publicEvents } from "./public-events.ts";

export interface Viewed {
  id: string;
  event: PublicEvent;
}

export interface ViewOptions {
  /** Only this run's events, and none after its end. */
  runId?: string;
  /** And none after it starts to wait. */
  untilWaiting?: boolean;
  /** Whether every call's input and result is shown. */
  seesAll: boolean;
  /** The reader is here only to decide an approval. */
  isDecider?: boolean;
}

type Stream = "text" | "reasoning";

/** Turns journal events and live text into public events, each once and in order, from any cursor. */
export class View {
  /** Whether the view of one run has reached its end. */
  ended = false;

  readonly #options: ViewOptions;
  readonly #cursor: Cursor;
  #needs: number;
  #stepRunId = "";

  constructor(cursor: Cursor, options: ViewOptions) {
    this.#cursor = { ...cursor, step: cursor.step && { ...cursor.step } };
    this.#options = options;
    // The cursor's own event is read again, as only part of what it gives may have been sent. So is the start of
    // its step, which says whose the deltas are.
    this.#needs = Math.max(1, Math.min(cursor.seq, cursor.step?.seq ?? cursor.seq));
  }

  /** The journal event that must come next. */
  get needs(): number {
    return this.#needs;
  }

  /** The `seq` of the start of the step that is being written. */
  get openStep(): number | undefined {
    return this.#cursor.step?.seq;
  }

  read(event: JournalEvent): Viewed[] {
    const cursor = this.#cursor;
    if (this.ended || event.seq < this.#needs) return [];
    this.#needs = event.seq + 1;
    if (event.seq === cursor.step?.seq) this.#stepRunId = event.runId;
    if (event.seq < cursor.seq) return [];
    const alreadySent = event.seq === cursor.seq ? cursor.sent : 0;

    const inView = this.#options.runId === undefined || this.#options.runId === event.runId;
    const viewed = inView && event.type === "step.finished" ? this.#restOfStep(event) : [];
    cursor.seq = event.seq;
    cursor.sent = 0;
    if (!inView) return viewed;

    if (event.type === "step.started" && event.seq !== cursor.step?.seq) {
      cursor.step = { seq: event.seq, text: 0, reasoning: 0 };
      this.#stepRunId = event.runId;
    } else if (event.type === "step.finished" || event.type === "step.failed" || event.type === "run.resumed") {
      cursor.step = undefined;
    }
    for (const publicEvent of publicEvents(event, this.#options.seesAll, this.#options.isDecider)) {
      if (++cursor.sent > alreadySent) viewed.push({ id: formatCursor(cursor), event: publicEvent });
    }
    const { runId, untilWaiting } = this.#options;
    this.ended = runId !== undefined && (event.type === "run.ended" || (isWaitingOutside(event) && !!untilWaiting));
    return viewed;
  }

  /** Whether a piece of the open step starts past what was sent, so that something in between is missing. */
  leavesGap(stream: Stream, piece: Piece): boolean {
    return piece.from > (this.#cursor.step?.[stream] ?? 0);
  }

  /** What is new in a piece of the open step. */
  delta(stream: Stream, piece: Piece): Viewed[] {
    const { step } = this.#cursor;
    if (!step || this.leavesGap(stream, piece)) return [];
    const text = piece.text.slice(step[stream] - piece.from);
    if (text === "") return [];
    step[stream] += text.length;
    return [{ id: formatCursor(this.#cursor), event: { type: `${stream}.delta`, runId: this.#stepRunId, text } }];
  }

  #restOfStep(step: Event<"step.finished">): Viewed[] {
    return [
      ...this.delta("reasoning", { from: 0, text: step.screened ? "" : textOf(step.parts, "reasoning") }),
      ...this.delta("text", { from: 0, text: shownText(step) }),
    ];
  }
}
