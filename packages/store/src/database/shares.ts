import { Unavailable } from "@arreio/runtime";

interface Line {
  held: number;
  waiting: Set<() => void>;
}

/** Lets each party do so many things at once. The rest of its work waits in a line of its own, and so before nobody else's. */
export class Shares {
  readonly #size: number;
  readonly #maxWaitMs: number;
  readonly #lines = new Map<string, Line>();

  constructor(size: number, maxWaitMs: number) {
    this.#size = size;
    this.#maxWaitMs = maxWaitMs;
  }

  async within<Result>(party: string, work: () => Promise<Result>): Promise<Result> {
    const line = this.#lines.get(party) ?? { held: 0, waiting: new Set() };
    this.#lines.set(party, line);
    if (line.held < this.#size) line.held++;
    else await this.#wait(line);
    try {
      return await work();
    } finally {
      const [next] = line.waiting;
      if (next) next();
      else if (--line.held === 0) this.#lines.delete(party);
    }
  }

  #wait({ waiting }: Line): Promise<void> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        waiting.delete(enter);
        reject(new Unavailable("The database is unavailable: this tenant's share of its connections stayed in use."));
      }, this.#maxWaitMs);
      function enter() {
        waiting.delete(enter);
        clearTimeout(timer);
        resolve();
      }
      waiting.add(enter);
    });
  }
}
