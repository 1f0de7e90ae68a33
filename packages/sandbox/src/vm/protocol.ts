// A frame is two lengths of 32 bits, a header in JSON and a body of bytes. The other end is guest/vm-agent.py.
import { z } from "zod";

const LENGTHS_BYTES = 8;
export const MAX_HEADER_BYTES = 16 * 1024;
export const MAX_BODY_BYTES = 64 * 1024;
const EMPTY: Buffer = Buffer.alloc(0);

const count = z.int().nonnegative();
const path = z.string().max(4096);

/** In the order that they come. */
const guestHeader = z.discriminatedUnion("type", [
  z.object({ type: z.literal("ready") }),
  z.object({ type: z.literal("started") }),
  z.object({ type: z.literal("output") }),
  z.object({ type: z.literal("request"), id: count, port: count, method: z.string(), path }),
  z.object({ type: z.literal("exited"), status: z.int(), outOfMemory: z.boolean() }),
  z.object({ type: z.literal("skipped"), path }),
  z.object({ type: z.literal("file"), path, size: count }),
  z.object({ type: z.literal("data") }),
  z.object({ type: z.literal("done") }),
]);

export type GuestFrame = z.output<typeof guestHeader> & { body: Buffer };

export type HostHeader =
  | { type: "relay"; ports: number[]; index: string; atOnce: number }
  | { type: "file"; path: string }
  | { type: "run"; language: string; memoryBytes: number; outputBytes: number }
  | { type: "body"; id: number }
  | { type: "response"; id: number; status: number; headers: Record<string, string> }
  | { type: "stop" };

export interface Channel {
  /** Settles when the frame has left, or never will. */
  send(header: HostHeader, body?: Buffer): Promise<void>;
  /** Rejects with a `GuestFault`. Frames that nobody asks for stay unread. */
  receive(): Promise<GuestFrame>;
}

/** The guest has ended, or sent what no agent would. The message is a clause, and quotes nothing of the guest's. */
export class GuestFault extends Error {}

export function encodeFrame(header: object, body = EMPTY): Buffer {
  const json = Buffer.from(JSON.stringify(header));
  const lengths = Buffer.alloc(LENGTHS_BYTES);
  lengths.writeUInt32BE(json.length, 0);
  lengths.writeUInt32BE(body.length, 4);
  return Buffer.concat([lengths, json, body]);
}

/** Holds at most one frame and one chunk. */
export async function* readFrames(chunks: AsyncIterable<Buffer>): AsyncGenerator<GuestFrame> {
  let held = EMPTY;
  for await (const chunk of chunks) {
    held = Buffer.concat([held, chunk]);
    while (held.length >= LENGTHS_BYTES) {
      const [headerBytes, bodyBytes] = [held.readUInt32BE(0), held.readUInt32BE(4)];
      if (headerBytes > MAX_HEADER_BYTES || bodyBytes > MAX_BODY_BYTES)
        throw new GuestFault("it sent too long a frame");
      const bodyAt = LENGTHS_BYTES + headerBytes;
      const end = bodyAt + bodyBytes;
      if (held.length < end) break;
      yield { ...parseHeader(held.toString("utf8", LENGTHS_BYTES, bodyAt)), body: held.subarray(bodyAt, end) };
      held = held.subarray(end);
    }
  }
}

function parseHeader(json: string) {
  try {
    return guestHeader.parse(JSON.parse(json));
  } catch {
    throw new GuestFault("it sent a malformed frame");
  }
}
