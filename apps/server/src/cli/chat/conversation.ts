import { EventEmitter, once } from "node:events";
import type { Arreio, ListedEvent, Run } from "@arreio/client";
import { type Screen, Transcript } from "./transcript.ts";
import { Waits } from "./waits.ts";

const ANSWERED: Run["stopReason"][] = ["completed", "escalated"];

/**
 * Shows all that happens in a session from now on, from one stream, whoever or whatever set it going. A run rests when
 * it ends or waits. Emits `quiet` when no run is left moving.
 */
export class Conversation extends EventEmitter {
  readonly waits: Waits;
  /** Whether a run has ended with no answer. */
  failed = false;

  readonly #client: Arreio;
  readonly #owner: Arreio;
  readonly #sessionId: string;
  readonly #screen: Screen;
  readonly #transcripts = new Map<string, Transcript>();
  /** The run that the user started, for each child run. It shows the child's waits and its outcome. */
  readonly #roots = new Map<string, string>();
  readonly #moving = new Set<string>();
  /** The runs that have rested since the user's last line. */
  readonly #rested = new Set<string>();
  /** The runs that were set going from here. Any other may have an app behind it, to run its client tools. */
  readonly #own = new Set<string>();
  #cursor: string | undefined;

  /** `owner` is the key's own client, and `client` acts as the user. */
  constructor(clients: { client: Arreio; owner: Arreio }, sessionId: string, screen: Screen) {
    super();
    this.#client = clients.client;
    this.#owner = clients.owner;
    this.#sessionId = sessionId;
    this.#screen = screen;
    this.waits = new Waits(clients.client, screen);
  }

  get quiet(): boolean {
    return this.#moving.size === 0;
  }

  /** Skips the session's past, but for its last answer, which may have come while nobody looked, and its open waits. */
  async catchUp(): Promise<void> {
    const latest = new Map<string, ListedEvent>();
    let answer = "";
    for await (const event of this.#client.sessions.events(this.#sessionId)) {
      this.#cursor = event.id;
      if (this.#isOfChild(event)) continue;
      if (event.type === "run.ended") answer = event.output;
      if (event.type.startsWith("run.")) latest.set(event.runId, event);
    }
    if (answer) this.#screen.remark(`Last answer: ${answer}`);
    for (const event of latest.values()) if (event.type !== "run.ended") await this.#track(event);
    this.waits.offer();
  }

  async watch(signal: AbortSignal): Promise<void> {
    for await (const event of this.#client.sessions.follow(this.#sessionId, { cursor: this.#cursor, signal })) {
      if (this.#isOfChild(event)) {
        if (/^(tool|approval)\./.test(event.type)) new Transcript(this.#screen).show(event);
        continue;
      }
      const transcript = this.#transcripts.get(event.runId) ?? new Transcript(this.#screen);
      this.#transcripts.set(event.runId, transcript);
      transcript.show(event);
      await this.#track(event);
      if (!this.quiet) continue;
      this.waits.offer();
      this.emit("quiet");
    }
  }

  /** `act` returns the run that it set going, if any. This resolves once that, and all that follows from it, rests. */
  async turn(act: () => Promise<string | undefined>): Promise<void> {
    this.#rested.clear();
    const woken = await act();
    const runId = woken && (this.#roots.get(woken) ?? woken);
    if (runId !== undefined) {
      this.#own.add(runId);
      // Its events may have come first.
      if (!this.#rested.has(runId) || this.waits.needsClient(runId)) this.#moving.add(runId);
      await this.waits.decline(runId);
    }
    await this.untilQuiet();
  }

  async untilQuiet(): Promise<void> {
    if (!this.quiet) await once(this, "quiet");
  }

  #isOfChild(event: ListedEvent): boolean {
    if (event.type === "run.started" && event.parentId)
      this.#roots.set(event.runId, this.#roots.get(event.parentId) ?? event.parentId);
    return this.#roots.has(event.runId);
  }

  async #track(event: ListedEvent): Promise<void> {
    const { runId } = event;
    switch (event.type) {
      case "run.started":
      case "run.resumed":
        this.waits.end(runId);
        this.#moving.add(runId);
        return;
      case "run.waiting":
        await this.waits.begin(runId, event.for);
        if (this.#own.has(runId) && this.waits.needsClient(runId)) return this.waits.decline(runId);
        break;
      case "run.ended":
        this.waits.end(runId);
        this.#own.delete(runId);
        this.#transcripts.delete(runId);
        if (!ANSWERED.includes(event.stopReason)) await this.#afterFailure(runId);
        break;
      default:
        return;
    }
    this.#moving.delete(runId);
    this.#rested.add(runId);
  }

  async #afterFailure(runId: string): Promise<void> {
    this.failed = true;
    // Only an admin is told why, and the key may be an admin's even though the user is not.
    const run = await this.#owner.runs.get(runId).catch(() => undefined);
    if (run?.error) this.#screen.remark(run.error);
    // An automatic undo is committed with the failure, and its report belongs to this answer.
    for await (const { id, kind, parentId } of this.#client.sessions.runs(this.#sessionId)) {
      if (kind !== "undo" || parentId !== runId) continue;
      this.#screen.remark("Undoing what the run did");
      this.#moving.add(id);
    }
  }
}
