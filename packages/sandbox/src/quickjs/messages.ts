import type { Limits } from "../backend.ts";

/** What the server tells a worker. A reading is JSON. */
export type Order = ({ type: "run" } & Task) | { type: "answer"; id: number; reading: string };

export interface Task {
  code: string;
  files: ReadonlyMap<string, Uint8Array>;
  limits: Limits;
  reads: string[];
  /** The memory behind the job's `Output`. */
  output: SharedArrayBuffer;
}

/** What a worker tells the server. An input and a value are JSON. */
export type Report = { type: "read"; id: number; tool: string; input: string } | ({ type: "done" } & Ending);

export interface Ending {
  value?: string;
  error?: string;
  /** Nothing, if the code was cut off. */
  files?: ReadonlyMap<string, Uint8Array>;
}

/** A Buffer crosses between threads as a plain Uint8Array. */
export function asBuffers(files: ReadonlyMap<string, Uint8Array>): Map<string, Buffer> {
  return new Map(
    [...files].map(([path, { buffer, byteOffset, length }]) => [path, Buffer.from(buffer, byteOffset, length)]),
  );
}
