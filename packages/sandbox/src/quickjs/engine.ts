import { readFile } from "node:fs/promises";
import variant from "@jitl/quickjs-wasmfile-release-sync";
import {
  newQuickJSWASMModuleFromVariant,
  newVariant,
  type QuickJSContext,
  type QuickJSHandle,
  type QuickJSSyncVariant,
} from "quickjs-emscripten-core";
import { guest } from "./guest.ts";

// Node's types leave it out, and the browser's would bring all of the DOM.
declare const WebAssembly: {
  compile(bytes: Uint8Array): Promise<object>;
  Memory: new (pages: { initial: number; maximum: number }) => { grow(pages: number): number };
};

const PAGE_BYTES = 64 * 1024;
/** Some 5,000 calls deep. The engine throws here, well before the worker's own stack ends. */
const STACK_BYTES = 1024 * 1024;
/** JS_EVAL_FLAG_ASYNC, which the binding has no name for: a script that may use await. */
const ASYNC_SCRIPT = 1 << 7;
export const SCRIPT = "code.js";

/** The build puts it beside the worker. */
const compiled = await WebAssembly.compile(await readFile(new URL("quickjs.wasm", import.meta.url)));

/** Answers the guest with bytes or with JSON. */
export type Serve = (request: string, bytes: Buffer | undefined) => Buffer | string;

/** One instance of QuickJS, in a memory of its own, for one job. It is dropped whole, so little is ever freed. */
export class Engine {
  readonly #context: QuickJSContext;
  readonly #memory: FixedMemory;
  readonly #guest: QuickJSHandle;

  static async start(memoryBytes: number, serve: Serve): Promise<Engine> {
    const wasmMemory = new FixedMemory(memoryBytes);
    // Its types describe the CommonJS build.
    const base = variant as unknown as QuickJSSyncVariant;
    const module = await newQuickJSWASMModuleFromVariant(newVariant(base, { wasmModule: compiled, wasmMemory }));
    return new Engine(module.newContext(), wasmMemory, serve);
  }

  private constructor(context: QuickJSContext, memory: FixedMemory, serve: Serve) {
    this.#context = context;
    this.#memory = memory;
    context.runtime.setMaxStackSize(STACK_BYTES);
    context.runtime.setInterruptHandler(() => memory.isExhausted);
    const bridge = context.newFunction("bridge", (request, bytes) => {
      const hasBytes = bytes && context.typeof(bytes) === "object";
      const given = hasBytes ? context.getArrayBuffer(bytes).consume(({ value }) => Buffer.from(value)) : undefined;
      const answer = serve(context.getString(request), given);
      if (typeof answer === "string") return context.newString(answer);
      return context.newArrayBuffer(new Uint8Array(answer).buffer);
    });
    const setUp = context.evalCode(`(${guest})`, "guest.js", { type: "global" }).unwrap();
    this.#guest = context.callFunction(setUp, context.undefined, bridge).unwrap();
  }

  /** Nothing that the code did since can be relied on. */
  get isOutOfMemory(): boolean {
    return this.#memory.isExhausted;
  }

  /** Runs until all that is left waits for an answer. */
  run(code: string): void {
    const context = this.#context;
    let started = context.evalCode(code, SCRIPT, ASYNC_SCRIPT);
    // Only a syntax error shows here, so nothing has run yet. The wrapper adds no line ahead of the code.
    if (started.error && context.dump(started.error)?.message === "return not in a function")
      started = context.evalCode(`(async () => {${code}\n})()`, SCRIPT, ASYNC_SCRIPT);
    if (started.error) this.#tell("fail", started.error);
    else this.#tell("watch", started.value);
  }

  answer(id: number, reading: string): void {
    this.#tell("answer", this.#context.newNumber(id), this.#context.newString(reading));
  }

  #tell(method: keyof ReturnType<typeof guest>, ...args: QuickJSHandle[]): void {
    this.#context.callMethod(this.#guest, method, args).dispose();
    for (const handle of args) handle.dispose();
    this.#context.runtime.executePendingJobs().dispose();
  }
}

/** The system gives it pages only as they are touched. It cannot grow, so being asked to is the sign that it is full. */
class FixedMemory extends WebAssembly.Memory {
  isExhausted = false;

  constructor(bytes: number) {
    const pages = Math.floor(bytes / PAGE_BYTES);
    super({ initial: pages, maximum: pages });
  }

  override grow(pages: number): number {
    this.isExhausted = true;
    return super.grow(pages);
  }
}
