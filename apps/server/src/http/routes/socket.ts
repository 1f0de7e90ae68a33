import { IncomingMessage } from "node:http";
import { MAX_BODY_BYTES, ticketQuery } from "@arreio/contract";
import { Refusal } from "@arreio/runtime";
import websocket from "@fastify/websocket";
import { z } from "zod";
import type { Services } from "../../services.ts";
import type { App } from "../access.ts";
import { Connection, GOING_AWAY } from "../socket/connection.ts";

const PATH = /^\/v1\/ws(\?|$)/;
/** How long a client that does not read can keep a socket that was closed, and so a server that is stopping. */
const CLOSE_TIMEOUT_MS = 5_000;
const options = { maxPayload: MAX_BODY_BYTES, closeTimeout: CLOSE_TIMEOUT_MS };

/**
 * Once a server takes upgrades, Node reads no body of any request that offers one. Some HTTP clients, such as Java's,
 * offer h2c on every request, so only the socket's own route may count as an upgrade.
 */
export class SocketAwareRequest extends IncomingMessage {
  declare offersUpgrade: boolean;

  get upgrade(): boolean {
    return this.offersUpgrade && (this.method === "CONNECT" || (this.method === "GET" && PATH.test(this.url ?? "")));
  }

  set upgrade(offers: boolean) {
    this.offersUpgrade = offers;
  }
}

export function socketRoutes(app: App, services: Services): void {
  // In a scope of its own, so that no other route pays for the plugin's hooks.
  app.register(async (scope: App) => {
    await scope.register(websocket, {
      options,
      errorHandler: (_error, socket) => socket.close(),
      async preClose() {
        scope.server.removeAllListeners("upgrade");
        for (const socket of scope.websocketServer.clients) socket.close(GOING_AWAY, "server_stopping");
      },
    });
    scope.route({
      method: "GET",
      url: "/ws",
      config: { access: "member", takesTicket: "once", upgrades: true },
      schema: {
        tags: ["runs"],
        summary: "Start, follow, steer, cancel and approve runs on one WebSocket",
        querystring: ticketQuery,
        response: { 101: z.undefined().describe("Each message is one JSON object.") },
      },
      // Node has let go of the connection, and the plugin ends it only if the request got past the guard.
      async onResponse({ raw }) {
        if ((raw as SocketAwareRequest).upgrade) raw.socket.destroy();
      },
      wsHandler: (socket, request) => new Connection(services, socket, request).open(),
      handler() {
        throw new Refusal(426, "upgrade_required", "This address is for a WebSocket.");
      },
    });
  });
}
