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

/** A tenant's uid, and one of its sessions. */
export interface Owner {
  tenant: string;
  session: string;
}

export interface Job {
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

/** Rejects only for a fault of the server's own. Being stopped by the job's signal is an `error`. */
export type RunJob = (job: Job) => Promise<Finished>;

/** Where code runs. All that comes back from there is hostile, and is checked against the job's limits. */
export interface Backend {
  /**
   * Waits for room to run one job, and lends it to `work`. That loads the job's files, so a queue holds none. Rejects
   * with `NotRun` if no room is found.
   */
  inTurn<Result>(owner: Owner, signal: AbortSignal, work: (run: RunJob) => Promise<Result>): Promise<Result>;
  /** What the operator has yet to provide, as a sentence. */
  lacks?(): string | undefined;
  close(): Promise<void>;
}

/** Its message is for the model. */
export class NotRun extends Error {}
