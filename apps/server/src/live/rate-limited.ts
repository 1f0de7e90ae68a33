import { Refusal } from "@arreio/runtime";

/** The answer to a user who must wait, for having `done` too much. */
export class RateLimited extends Refusal {
  readonly seconds: number;

  constructor(waitMs: number, done: string) {
    super(429, "rate_limited", `This user has ${done} in the last minute.`);
    this.seconds = Math.max(1, Math.ceil(waitMs / 1000));
  }
}
