import type { NewTicket, Ticket } from "@arreio/contract";
import type { CallOptions, Transport } from "./transport.ts";

/** `url` is whole, for an `EventSource`; or with no session or run named, for one `WebSocket`. */
export type AddressedTicket = Ticket & { url: string };

export async function createTicket(
  transport: Transport,
  body: NewTicket,
  options?: CallOptions,
): Promise<AddressedTicket> {
  const ticket = await transport.json<Ticket>("POST", "/tickets", { ...options, body });
  const url = transport.root + ticket.path;
  return { ...ticket, url: body.sessionId || body.runId ? url : url.replace(/^http/, "ws") };
}
