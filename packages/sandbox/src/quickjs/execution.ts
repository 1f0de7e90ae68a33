import { z } from "zod";
import { outOfMemory } from "../endings.ts";
import { Disk, decode, encode } from "./disk.ts";
import { Engine, SCRIPT } from "./engine.ts";
import { asBuffers, type Ending, type Report, type Task } from "./messages.ts";
import { Output } from "./output.ts";

/** The gate allows less of each. These only keep a flood off the server's thread. */
const MAX_CALLS = 1_000;
const MAX_CALL_CHARS = 100_000;
const MAX_ERROR_CHARS = 2_000;
const MAX_CALLERS = 4;
const LINE = new RegExp(`[( ]${SCRIPT}:(\\d+)`, "g");
const IMPORT = /^import\s/m;
const NO_IMPORT = '. There is no import here: use require("fs"), the only module.';

const request = z.tuple([z.string()], z.unknown());
const toolInput = z.record(z.string(), z.unknown());

/** One job, inside a worker: it serves what the code asks for, and says how it ended. */
export class Execution {
  readonly #task: Task;
  readonly #report: (report: Report) => void;
  readonly #disk: Disk;
  readonly #output: Output;
  readonly #engine: Promise<Engine>;
  #calls = 0;
  #unanswered = 0;
  #ending: Ending | undefined;
  #isDone = false;

  constructor(task: Task, report: (report: Report) => void) {
    this.#task = task;
    this.#report = report;
    this.#disk = new Disk(asBuffers(task.files), task.limits);
    this.#output = new Output(task.output);
    this.#engine = Engine.start(task.limits.memoryBytes, (asked, bytes) => this.#serve(asked, bytes));
  }

  start(): Promise<void> {
    return this.#advance((engine) => engine.run(this.#task.code));
  }

  answer(id: number, reading: string): Promise<void> {
    return this.#advance((engine) => {
      this.#unanswered--;
      engine.answer(id, reading);
    });
  }

  async #advance(step: (engine: Engine) => void): Promise<void> {
    const engine = await this.#engine;
    if (this.#isDone) return;
    let crash: unknown;
    try {
      step(engine);
    } catch (error) {
      crash = error;
    }
    if (engine.isOutOfMemory) return this.#end({ error: outOfMemory(this.#task.limits) });
    if (crash) return this.#end({ error: `The code crashed its engine: ${crash}`.slice(0, MAX_ERROR_CHARS) });
    // Calls that the code did not wait for may still have something to print.
    if (this.#unanswered > 0 && this.#ending?.error === undefined) return;
    const ending = this.#ending ?? { error: "The code waits for a promise that nothing can settle." };
    this.#end({ ...ending, files: this.#disk.files });
  }

  #end(ending: Ending): void {
    this.#isDone = true;
    this.#report({ type: "done", ...ending });
  }

  #serve(asked: string, bytes: Buffer | undefined): Buffer | string {
    try {
      const [name, ...args] = request.parse(JSON.parse(asked));
      const value = this.#perform(name, args, bytes);
      return Buffer.isBuffer(value) ? value : JSON.stringify({ value });
    } catch (error) {
      return JSON.stringify({ error: (error as Error).message.slice(0, MAX_ERROR_CHARS) });
    }
  }

  #perform(name: string, args: unknown[], bytes: Buffer | undefined): unknown {
    const text = (index: number) => {
      const given = args[index];
      if (typeof given === "string") return given;
      throw new Error(`Expected a string, and got ${JSON.stringify(given)}`);
    };
    const disk = this.#disk;
    switch (name) {
      case "print":
        return this.#output.write(text(0));
      case "read":
      case "list":
      case "stat":
      case "remove":
        return disk[name](text(0));
      case "readText":
        return decode(disk.read(text(0)), text(1));
      case "decode":
        return bytes && decode(bytes, text(0));
      case "write":
      case "append":
        return disk[name](text(0), bytes ?? encode(text(1), text(2)));
      case "tools":
        return this.#task.reads;
      case "call":
        return this.#call(text(0), args[1]);
      case "finish":
        this.#ending = args[0] === null ? {} : this.#valued(text(0));
        return;
      case "fail":
        this.#ending = this.#failed(text(0), text(1));
        return;
      default:
        throw new Error(`There is no ${name}`);
    }
  }

  #call(tool: string, given: unknown): number {
    if (!toolInput.safeParse(given).success) throw new Error(`tools.${tool} takes one object of arguments`);
    const input = JSON.stringify(given);
    if (tool.length + input.length > MAX_CALL_CHARS) throw new Error(`The arguments of tools.${tool} are too long`);
    if (this.#calls === MAX_CALLS) throw new Error("The code has called too many tools");
    this.#unanswered++;
    this.#report({ type: "read", id: ++this.#calls, tool, input });
    return this.#calls;
  }

  #failed(message: string, stack: string): Ending {
    const isImport = message.startsWith("SyntaxError") && IMPORT.test(this.#task.code);
    return { error: message.slice(0, MAX_ERROR_CHARS) + linesOf(stack) + (isImport ? NO_IMPORT : "") };
  }

  /** A value that is too long is printed, as far as there is room. */
  #valued(value: string): Ending {
    if (Buffer.byteLength(value) <= this.#task.limits.outputBytes) {
      // Code that has tampered with the guest can send any text, and the server must be able to parse it.
      JSON.parse(value);
      return { value };
    }
    this.#output.write(value);
    return {};
  }
}

/** Where in the model's own code an error arose, innermost first. */
function linesOf(stack: string): string {
  const [line, ...callers] = new Set(Array.from(stack.matchAll(LINE), ([, number]) => number));
  if (!line) return "";
  return ` (line ${line}${callers.length > 0 ? `, called from ${callers.slice(0, MAX_CALLERS).join(", ")}` : ""})`;
}
