import { setMaxListeners } from "node:events";
import { StringDecoder } from "node:string_decoder";
import type { Finished, Job } from "../backend.ts";
import { outOfMemory, outOfTime, STOPPED } from "../endings.ts";
import { harvest, skipToDone } from "./harvest.ts";
import { type Channel, GuestFault, type GuestFrame } from "./protocol.ts";
import type { PackageProxy } from "./proxy.ts";

/** What the agent is told. It may be a step ahead of the server's count, so twice as many are borne. */
export const REQUESTS_AT_ONCE = 4;
/** For the files to go in, and again for them to come out. */
const TRANSFER_MS = 60_000;
/** For the agent to end code that is out of time. After that the machine is killed. */
const STOP_MS = 10_000;
const MAX_NOTES = 5;
const MAX_NOTE_CHARS = 300;
const MACHINE_IS_GONE = "The packages that were installed are gone; the next call gets a new machine.";

type Guest = Channel & { kill(): void };
type Ending = Pick<Finished, "error" | "workspace">;
type Frame<Type> = Extract<GuestFrame, { type: Type }>;

/** One job on one machine. Every wait here ends with the machine, and the machine with a timer of the server's. */
export class JobRun {
  readonly #job: Job;
  readonly #guest: Guest;
  readonly #proxy: PackageProxy;
  readonly #downloads = new AbortController();
  readonly #decoder = new StringDecoder();
  readonly #notes = new Set<string>();
  #output = "";
  #outputBytes = 0;
  #openRequests = 0;
  #timer?: NodeJS.Timeout;
  #isLate = false;
  /** Whether the machine may take another job. */
  isSound = true;

  constructor(job: Job, guest: Guest, proxy: PackageProxy) {
    this.#job = job;
    this.#guest = guest;
    this.#proxy = proxy;
    setMaxListeners(0, this.#downloads.signal);
  }

  async finish(): Promise<Finished> {
    const { signal, limits } = this.#job;
    if (signal.aborted) return { output: "", truncated: false, error: STOPPED };
    signal.addEventListener("abort", this.#kill);
    try {
      const ending = await this.#converse().catch((error) => this.#lost(error));
      if (this.#notes.size > 0 && /[^\n]$/.test(this.#output)) this.#print(Buffer.from("\n"));
      for (const note of this.#notes) this.#print(Buffer.from(`[sandbox] ${note}\n`));
      return { output: this.#output, truncated: this.#outputBytes > limits.outputBytes, ...ending };
    } finally {
      signal.removeEventListener("abort", this.#kill);
      clearTimeout(this.#timer);
      this.#downloads.abort();
    }
  }

  async #converse(): Promise<Ending> {
    const { language, code, limits } = this.#job;
    const { memoryBytes, outputBytes } = limits;
    this.#after(TRANSFER_MS, this.#kill);
    for (const [path, content] of this.#job.workspace) await this.#guest.send({ type: "file", path }, content);
    await this.#guest.send({ type: "run", language, memoryBytes, outputBytes }, Buffer.from(code));
    if ((await this.#guest.receive()).type !== "started") throw new GuestFault("it sent a frame out of turn");

    this.#after(limits.timeMs, () => {
      this.#isLate = true;
      void this.#guest.send({ type: "stop" });
      this.#after(STOP_MS, this.#kill);
    });
    const { status, outOfMemory: wasShort } = await this.#untilExit();
    this.#downloads.abort();
    if (this.#isLate) {
      await skipToDone(this.#guest);
      return { error: outOfTime(limits) };
    }

    this.#after(TRANSFER_MS, this.#kill);
    if (wasShort && status !== 0) {
      void this.#guest.send({ type: "stop" });
      await skipToDone(this.#guest);
      return { error: outOfMemory(limits) };
    }
    if (wasShort) this.#note("A process was killed because memory ran out.");
    const files = await harvest(this.#guest, limits);
    if ("excess" in files) return { error: files.excess };
    for (const path of files.skipped)
      this.#note(`Not a plain file with a plain name, so not kept: ${JSON.stringify(path)}`);
    const { workspace } = files;
    if (status === 0) return { workspace };
    return {
      workspace,
      error: `The code ${status < 0 ? `was ended by signal ${-status}` : `exited with status ${status}`}.`,
    };
  }

  async #untilExit(): Promise<Frame<"exited">> {
    for (;;) {
      const frame = await this.#guest.receive();
      if (frame.type === "exited") return frame;
      if (frame.type === "output") this.#print(frame.body);
      else if (frame.type !== "request") throw new GuestFault("it sent a frame out of turn");
      else if (this.#openRequests < 2 * REQUESTS_AT_ONCE) void this.#answer(frame);
      else throw new GuestFault("it made too many requests at once");
    }
  }

  async #answer({ id, ...request }: Frame<"request">): Promise<void> {
    const { signal } = this.#downloads;
    const write = (chunk: Buffer) => this.#guest.send({ type: "body", id }, chunk);
    this.#openRequests++;
    const { status, headers = {}, problem } = await this.#proxy.serve(request, write, signal);
    if (signal.aborted) return;
    if (problem) this.#note(problem);
    await this.#guest.send({ type: "response", id, status, headers });
    this.#openRequests--;
  }

  #lost(error: unknown): Ending {
    const wasKilled = !this.isSound;
    this.#kill();
    if (!(error instanceof GuestFault)) throw error;
    if (this.#job.signal.aborted) return { error: STOPPED };
    if (this.#isLate) return { error: `${outOfTime(this.#job.limits)} ${MACHINE_IS_GONE}` };
    return { error: `The machine was lost: ${wasKilled ? "it stopped answering" : error.message}. ${MACHINE_IS_GONE}` };
  }

  #print(bytes: Buffer): void {
    const room = this.#job.limits.outputBytes - this.#outputBytes;
    if (room > 0) this.#output += this.#decoder.write(bytes.subarray(0, room));
    this.#outputBytes += bytes.length;
  }

  #note(sentence: string): void {
    if (this.#notes.size < MAX_NOTES) this.#notes.add(sentence.slice(0, MAX_NOTE_CHARS));
  }

  #after(ms: number, then: () => void): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(then, ms);
  }

  readonly #kill = () => {
    this.isSound = false;
    this.#guest.kill();
  };
}
