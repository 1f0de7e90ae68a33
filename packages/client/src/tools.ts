import type { CallResult, ListedEvent } from "@arreio/contract";
import { unlessAborted } from "./abort.ts";
import { ArreioError } from "./error.ts";
import { path, randomKey, type Transport } from "./transport.ts";

/** The most that the server takes. */
const MAX_ERROR_CHARS = 4_000;

export interface ToolContext {
  callId: string;
  runId: string;
  /** The stream's own. */
  signal: AbortSignal | undefined;
}

/** The model reads what it returns as JSON, or the message of what it throws. Throw only if nothing was done. */
// biome-ignore lint/suspicious/noExplicitAny: The tenant's config has the schema, so a handler says its own type.
export type ToolHandler = (input: any, context: ToolContext) => unknown;

type Call = { runId: string; run(signal: AbortSignal | undefined): unknown; outcome?: Promise<CallResult> };

/** The calls of client tools that one stream has seen. It keeps each outcome until the server has it. */
export class ClientCalls {
  readonly #transport: Transport;
  readonly #handlers: Map<string, ToolHandler>;
  readonly #open = new Map<string, Call>();
  /** A call shows in the waits of its own run and of each run above that. */
  readonly #reported = new Set<string>();
  readonly #claimant = randomKey();

  constructor(transport: Transport, handlers: Record<string, ToolHandler> = {}) {
    this.#transport = transport;
    this.#handlers = new Map(Object.entries(handlers));
  }

  /** Returns whether the event is a wait for one of the handlers. */
  take(event: ListedEvent): boolean {
    if (this.#handlers.size === 0 || event.type !== "run.waiting") return false;
    const { runId } = event;
    let isOurs = false;
    for (const { kind, id: callId, tool = "", input } of event.for) {
      const handler = kind === "client" && this.#handlers.get(tool);
      if (!handler) continue;
      isOurs = true;
      if (this.#reported.has(callId)) continue;
      this.#open.set(callId, { runId, run: (signal) => handler(input, { callId, runId, signal }) });
    }
    return isOurs;
  }

  /** After a failure it can be called again, and runs no handler twice. */
  async settle(signal: AbortSignal | undefined): Promise<void> {
    for (const [callId, call] of this.#open) {
      if (call.outcome || (await this.#post(call, "claims", { callId }, signal))) {
        call.outcome ??= outcomeOf(callId, call, signal);
        await this.#post(call, "results", await unlessAborted(call.outcome, signal), signal);
        this.#reported.add(callId);
      }
      this.#open.delete(callId);
    }
  }

  /** Whether the server took it. An event may be old, and its call answered, cancelled or in another tab's hands. */
  #post({ runId }: Call, what: "claims" | "results", body: CallResult, signal: AbortSignal | undefined) {
    const options = { body, signal, idempotencyKey: what === "claims" ? this.#claimant : undefined };
    return this.#transport.json("POST", path`/runs/${runId}/${what}`, options).then(
      () => true,
      (error) => (error instanceof ArreioError && error.status === 409 ? false : Promise.reject(error)),
    );
  }
}

async function outcomeOf(callId: string, call: Call, signal: AbortSignal | undefined): Promise<CallResult> {
  try {
    return { callId, result: await call.run(signal) };
  } catch (thrown) {
    const message = thrown instanceof Error ? thrown.message : String(thrown);
    return { callId, error: message.trim().slice(0, MAX_ERROR_CHARS).toWellFormed() || "The tool failed." };
  }
}
