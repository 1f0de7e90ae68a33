import type { Json, JsonObject } from "@arreio/core";
import type { Reading } from "@arreio/runtime";

/** A session's files, by their relative paths. Back ends hold no lasting copy: each job brings its own. */
export type Workspace = ReadonlyMap<string, Buffer>;

export interface Limits {
  /** For the code itself. Starting a machine does not count. */
  timeMs: number;
  memoryBytes: number;
  /** Of what the code prints. The rest is dropped, and the code goes on. */
  outputBytes: number;
  workspaceBytes: number;
  workspaceFiles: number;
}

export interface Job {
  /** The tenant's uid, and the session whose workspace this is. */
  tenant: string;
  session: string;
  language: "javascript" | "python" | "shell";
  code: string;
  workspace: Workspace;
  limits: Limits;
  /** The turn's reads, for a back end whose code can call them. */
  reads: { names: string[]; call(tool: string, input: JsonObject): Promise<Reading> };
  signal: AbortSignal;
}

export interface Finished {
  /** All that was printed, to either stream, in order. */
  output: string;
  truncated: boolean;
  value?: Json;
  /** A sentence for the model: what the code threw, its exit status, or the limit that it met. */
  error?: string;
  /** As the code left it. Nothing, if the job was cut off or left too much; the earlier one then stands. */
  workspace?: Workspace;
}

/** Where code runs. All that comes back from there is hostile, and is checked against the job's limits. */
export interface Backend {
  /** Rejects only for a fault of the server's own. Being full, or stopped by `signal`, is an `error`. */
  run(job: Job): Promise<Finished>;
  close(): Promise<void>;
}
