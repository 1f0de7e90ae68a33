import { hash } from "node:crypto";
import { Unavailable } from "@arreio/runtime";

export interface SeatRules {
  /** How many seats one party may hold at once. */
  share: number;
  /** A party waits for its own seat, though others are free, until that one's holder has had it for this long. */
  patienceMs: number;
  maxWaitMs: number;
}

interface Party<Seat> {
  /** Every seat, starting with its own. */
  choices: Seat[];
  held: number;
  waiting: Set<(seat: Seat) => void>;
  /** Set while only its own will do. */
  patience?: NodeJS.Timeout;
}

/**
 * Hands out connections. A party keeps coming back to the same one, since a backend reads and keeps the catalog of
 * each tenant that it serves. Its work waits in a line of its own, and the lines take turns.
 */
export class Seats<Seat> {
  readonly #seats: Seat[];
  readonly #rules: SeatRules;
  readonly #takenAt = new Map<Seat, number>();
  /** Those that hold a seat or wait for one, in the order of their turns. */
  readonly #parties = new Map<string | undefined, Party<Seat>>();

  constructor(seats: Seat[], rules: SeatRules) {
    this.#seats = seats;
    this.#rules = rules;
  }

  /** Work with no `name` is one party too, and takes whichever seat is free. */
  async within<Result>(name: string | undefined, work: (seat: Seat) => Promise<Result>): Promise<Result> {
    const party = this.#parties.get(name) ?? this.#arrive(name);
    try {
      const seat = this.#take(party) ?? (await this.#wait(party));
      return await work(seat).finally(() => this.#leave(party, seat));
    } finally {
      if (party.held + party.waiting.size === 0 && this.#parties.get(name) === party) {
        clearTimeout(party.patience);
        this.#parties.delete(name);
      }
    }
  }

  #arrive(name: string | undefined): Party<Seat> {
    const own = hash("sha256", name ?? "", "buffer").readUInt32BE() % this.#seats.length;
    const choices = [...this.#seats.slice(own), ...this.#seats.slice(0, own)];
    const party: Party<Seat> = { choices, held: 0, waiting: new Set() };
    if (name !== undefined) this.#bePatient(party);
    this.#parties.set(name, party);
    return party;
  }

  /** For as long as its own seat keeps changing hands, which brings its turn nearer each time. */
  #bePatient(party: Party<Seat>): void {
    const takenAt = this.#takenAt.get(party.choices[0] as Seat);
    const leftMs = takenAt === undefined ? 0 : takenAt + this.#rules.patienceMs - performance.now();
    const lookAgain = () => {
      this.#bePatient(party);
      this.#usher();
    };
    party.patience = leftMs > 0 ? setTimeout(lookAgain, leftMs) : undefined;
  }

  #take(party: Party<Seat>): Seat | undefined {
    if (party.held === this.#rules.share) return undefined;
    const seat = (party.patience ? party.choices.slice(0, 1) : party.choices).find((each) => !this.#takenAt.has(each));
    if (seat === undefined) return undefined;
    clearTimeout(party.patience);
    party.patience = undefined;
    party.held++;
    this.#takenAt.set(seat, performance.now());
    return seat;
  }

  #wait({ waiting }: Party<Seat>): Promise<Seat> {
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        waiting.delete(enter);
        reject(new Unavailable("The database is unavailable: no connection came free in time."));
      }, this.#rules.maxWaitMs);
      function enter(seat: Seat) {
        waiting.delete(enter);
        clearTimeout(timer);
        resolve(seat);
      }
      waiting.add(enter);
    });
  }

  #leave(party: Party<Seat>, seat: Seat): void {
    party.held--;
    this.#takenAt.delete(seat);
    this.#usher();
  }

  /** Seats all that can be, so that nobody who comes later finds a seat that they could have had. */
  #usher(): void {
    // A party that is seated goes to the end, where this loop comes to it again.
    for (const [name, party] of this.#parties) {
      if (this.#takenAt.size === this.#seats.length) return;
      const [enter] = party.waiting;
      const seat = enter && this.#take(party);
      if (seat === undefined) continue;
      this.#parties.delete(name);
      this.#parties.set(name, party);
      enter?.(seat);
    }
  }
}
