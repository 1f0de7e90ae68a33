/** A line moves once in this time, however busy the process is. */
const GAP_MS = 40;
/** How many such moves it may save up. */
const BURST = 10;
/** At the slowest, the last of these gets in after 40 s. */
export const MAX_WAITING = 1_000;
export const MAX_WAITING_OF_SENDER = 500;

/** Ends a wait: with nothing to let it in, and with an error to turn it away. */
export type Waiter = (refusal?: Error) => void;

/** One tenant's place at the turnstile. Its senders take turns, so that one user's flood holds up no other user. */
export class Line {
  /** Waiting, or let in and not yet done. */
  open = 0;
  waiting = 0;

  readonly #bySender = new Map<string, Set<Waiter>>();
  /** When it will have saved up a whole burst again. */
  #restedAt = 0;

  /** Whether it may move though the process has no time to spare. */
  get isDue(): boolean {
    return this.#restedAt - performance.now() <= (BURST - 1) * GAP_MS;
  }

  /** A move that was made on spare time leaves no debt. */
  noteMove(): void {
    if (this.isDue) this.#restedAt = Math.max(this.#restedAt, performance.now()) + GAP_MS;
  }

  hasRoomFor(sender: string): boolean {
    return this.waiting < MAX_WAITING && (this.#bySender.get(sender)?.size ?? 0) < MAX_WAITING_OF_SENDER;
  }

  add(sender: string, waiter: Waiter): void {
    this.#bySender.set(sender, (this.#bySender.get(sender) ?? new Set()).add(waiter));
    this.waiting++;
  }

  /** Its sender's next one then comes after every other sender's. */
  remove(sender: string, waiter: Waiter): void {
    const own = this.#bySender.get(sender);
    if (!own?.delete(waiter)) return;
    this.waiting--;
    this.#bySender.delete(sender);
    if (own.size > 0) this.#bySender.set(sender, own);
  }

  get first(): Waiter | undefined {
    const [[waiter] = []] = this.#bySender.values();
    return waiter;
  }
}
