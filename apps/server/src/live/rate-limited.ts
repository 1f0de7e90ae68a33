import { Refusal } from "@arreio/runtime";

/** The answer to someone who has asked for too much, and must wait. */
export class RateLimited extends Refusal {
  readonly seconds: number;

  constructor(waitMs: number, detail: string) {
    super(429, "rate_limited", detail);
    this.seconds = Math.max(1, Math.ceil(waitMs / 1000));
  }
}
