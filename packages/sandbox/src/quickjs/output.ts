const HEADER_BYTES = 8;
const LENGTH = 0;
const TRUNCATED = 1;

/** What a job prints. It is in shared memory, so it outlasts a worker that is cut off, and costs the server no messages. */
export class Output {
  readonly shared: SharedArrayBuffer;
  readonly #header: Uint32Array;
  readonly #bytes: Buffer;

  static ofSize(bytes: number): Output {
    return new Output(new SharedArrayBuffer(HEADER_BYTES + bytes));
  }

  constructor(shared: SharedArrayBuffer) {
    this.shared = shared;
    this.#header = new Uint32Array(shared, 0, 2);
    this.#bytes = Buffer.from(shared, HEADER_BYTES);
  }

  write(text: string): void {
    if (Atomics.load(this.#header, TRUNCATED)) return;
    const length = Atomics.load(this.#header, LENGTH);
    // It writes whole characters only.
    const written = length < this.#bytes.length ? this.#bytes.write(text, length) : 0;
    Atomics.add(this.#header, LENGTH, written);
    if (written < Buffer.byteLength(text)) Atomics.store(this.#header, TRUNCATED, 1);
  }

  read(): { output: string; truncated: boolean } {
    return {
      output: this.#bytes.toString("utf8", 0, Atomics.load(this.#header, LENGTH)),
      truncated: Atomics.load(this.#header, TRUNCATED) === 1,
    };
  }
}
