// What `import … from "arreio"` gives. This file ships as it is, so it imports nothing.

export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** A schema from zod 4.2 or later. Any other that is a Standard Schema and a Standard JSON Schema does as well. */
export interface InputSchema<Input = unknown> {
  readonly "~standard": {
    readonly types?: { readonly output: Input } | undefined;
    readonly validate: (value: unknown) => unknown;
    readonly jsonSchema: { readonly input: (options: { target: "draft-2020-12" }) => Record<string, unknown> };
  };
}

/** A call that the gate has passed. */
export interface ToolContext {
  /** The same on every attempt, so it serves as an idempotency key. */
  callId: string;
  runId: string;
  sessionId: string;
  tenant: { id: string; vars: Record<string, Json> };
  user: { id: string; roles: string[]; attributes: Record<string, Json> };
  /** Fires on the tool's timeout, and when the run stops. */
  signal: AbortSignal;
  /** The W3C trace context to send on, if the run has one. */
  traceparent?: string;
}

export interface ToolDefinition<Input = unknown> {
  name: string;
  /** What the model reads about the tool. */
  description: string;
  effect: "read" | "reversible" | "irreversible";
  /** `run` acts at most once for one `callId`, so a call that was cut off may be repeated. */
  idempotent?: boolean;
  /** Its results hold text from outside, which tightens the gate. */
  untrusted?: boolean;
  input: InputSchema<Input>;
  /** Returns what the model reads, which must fit JSON. To say that nothing was done, it throws a `ToolError`. */
  run(input: Input, context: ToolContext): unknown;
}

/** Throws if the definition is not usable. */
export function defineTool<Input>(definition: ToolDefinition<Input>): ToolDefinition<Input>;

/** The call did nothing, and the model reads why. After any other error, nobody knows whether it acted. */
export class ToolError extends Error {
  /** With `retry`, the same call may succeed later, and is tried again. */
  constructor(message: string, options?: { retry?: boolean; cause?: unknown });
  readonly retry: boolean;
}

export interface ServerOptions {
  /** Beside those of the module in `ARREIO_TOOLS`. */
  tools?: ToolDefinition[];
  /** The settings, by the names that `arreio serve` reads. `process.env`, if left out. */
  env?: Record<string, string | undefined>;
  role?: "all" | "api" | "worker";
}

export interface Server {
  /** Nothing, for a worker with no `PORT`. */
  url: string | undefined;
  /** Lets runs end or hands them over, and then stops. */
  close(): Promise<void>;
}

/** Starts what `arreio serve` does, in this process. Signals and the process's exit are left to the caller. */
export function createServer(options?: ServerOptions): Promise<Server>;
