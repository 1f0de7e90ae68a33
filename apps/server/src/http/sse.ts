import { once } from "node:events";
import type { OutgoingHttpHeaders } from "node:http";
import type { Viewed } from "@arreio/runtime";
import type { FastifyReply, FastifyRequest } from "fastify";

/** Proxies close a connection that is quiet for longer, commonly after 30 or 60 s. */
export const HEARTBEAT_MS = 15_000;

export function wantsStream(request: FastifyRequest): boolean {
  return request.headers.accept?.includes("text/event-stream") ?? false;
}

export function sendEvents(reply: FastifyReply, batches: AsyncIterable<Viewed[]>, signal: AbortSignal): Promise<void> {
  const frame = ({ id, event }: Viewed) => `id: ${id}\nevent: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;
  return sendStream(reply, batches, (batch) => batch.map(frame).join(""), signal);
}

/** Writes pieces as they come, and pulls no more while the client has not taken the last. */
export async function sendStream<Piece>(
  reply: FastifyReply,
  pieces: AsyncIterable<Piece>,
  format: (piece: Piece) => string,
  signal: AbortSignal,
): Promise<void> {
  const { raw } = reply.hijack();
  raw.writeHead(200, {
    ...(reply.getHeaders() as OutgoingHttpHeaders),
    "content-type": "text/event-stream; charset=utf-8",
    "cache-control": "no-cache, no-transform",
    "x-accel-buffering": "no",
  });
  // Held until the next tick, so that the headers and the first events leave together.
  raw.cork();
  raw.flushHeaders();
  process.nextTick(() => raw.uncork());

  const heartbeat = setInterval(() => raw.writableNeedDrain || raw.write(": heartbeat\n\n"), HEARTBEAT_MS);
  try {
    for await (const piece of pieces) if (!raw.write(format(piece))) await once(raw, "drain", { signal });
  } catch (err) {
    if (!signal.aborted) reply.log.error({ err }, "An event stream failed.");
  } finally {
    clearInterval(heartbeat);
    raw.end();
  }
}
