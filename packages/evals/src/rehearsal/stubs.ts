import type { CaseTurn, Stub } from "@arreio/contract";
import type { JsonObject } from "@arreio/core";
import type { ToolOutcome } from "@arreio/runtime";
import { hasFields } from "../checks.ts";

/** A turn's answers to tools, and then its case's. */
export class Stubs {
  readonly #given: CaseTurn["stubs"][];
  readonly #used: Set<Stub>;

  constructor(given: CaseTurn["stubs"][], used: Set<Stub>) {
    this.#given = given;
    this.#used = used;
  }

  /** The first that fits and has not answered yet, or else the last that fits. */
  answer(tool: string, input: JsonObject): ToolOutcome | undefined {
    const fitting = this.#given
      .map((stubs) => (stubs && Object.hasOwn(stubs, tool) ? [stubs[tool] as Stub | Stub[]].flat() : []))
      .map((stubs) => stubs.filter((stub) => hasFields(input, stub.input)))
      .find((stubs) => stubs.length > 0);
    const stub = fitting?.find((each) => !this.#used.has(each)) ?? fitting?.at(-1);
    if (!stub) return undefined;
    this.#used.add(stub);
    if (stub.lost) return { type: "lost", cause: "The call got no answer" };
    return "error" in stub
      ? { type: "error", result: stub.error ?? null }
      : { type: "ok", result: stub.result ?? null };
  }
}
