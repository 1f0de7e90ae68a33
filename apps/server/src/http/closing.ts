import type { FastifyReply } from "fastify";

/** Calls back when a response is complete, or its client has gone. */
export function whenClosed({ raw, request }: FastifyReply, closed: () => void): void {
  const { socket } = request.raw;
  if (raw.destroyed || socket.destroyed) closed();
  else if (raw.socket) raw.once("close", closed);
  else {
    // A response that is queued behind another on its connection hears nothing if that breaks.
    socket.setMaxListeners(0).once("close", closed);
    raw.once("socket", () => {
      socket.off("close", closed);
      raw.once("close", closed);
    });
  }
}

/** Fires when the client goes away before its response is complete. */
export function disconnected(reply: FastifyReply): AbortSignal {
  const controller = new AbortController();
  whenClosed(reply, () => reply.raw.writableEnded || controller.abort());
  return controller.signal;
}
