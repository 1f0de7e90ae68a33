import { unlessAborted } from "./abort.ts";
import { ArreioError, streamLost } from "./error.ts";

/** In a row, with nothing to show for them. The waits between them add up to about a minute. */
export const MAX_RECONNECTS = 12;
const FIRST_WAIT_MS = 100;
const MAX_WAIT_MS = 10_000;

/** The attempts that are left to one stream or request. */
export class Patience {
  readonly #renewsKey: boolean;
  #spent = 0;

  constructor(renewsKey: boolean) {
    this.#renewsKey = renewsKey;
  }

  mayPass(error: unknown): boolean {
    if (!(error instanceof ArreioError) || error.code === "socket_closed") return false;
    // A token can expire on its way, and the key's function then gives another.
    if (error.code === "token_expired") return this.#renewsKey;
    return [0, 408, 429].includes(error.status) || error.status >= 500;
  }

  renew(): void {
    this.#spent = 0;
  }

  /** Until the next attempt, if one is left. */
  async wait(failure: unknown, signal: AbortSignal | undefined): Promise<void> {
    if (this.#spent === MAX_RECONNECTS) throw streamLost(MAX_RECONNECTS, failure);
    // Spread out, since a server that restarts loses all of its clients at the same moment.
    const ms = Math.min(MAX_WAIT_MS, FIRST_WAIT_MS * 2 ** this.#spent++) * (0.75 + Math.random() / 2);
    let timer: ReturnType<typeof setTimeout>;
    const slept = new Promise((resolve) => {
      timer = setTimeout(resolve, ms);
    });
    await unlessAborted(slept, signal).finally(() => clearTimeout(timer));
  }
}
