import type { WebPage } from "../routes/route.ts";
import type { Clock } from "./clock.ts";
import type { TenantAccess } from "./tenant.ts";

/** What a vendor sent to /v1/hooks/{tenant}/{channel}. Nothing in it has been verified. */
export interface HookRequest {
  method: "GET" | "POST";
  headers: Record<string, string | string[] | undefined>;
  query: URLSearchParams;
  /** The bytes as they came, which is what signatures cover. */
  body: Buffer;
}

/** What the API asks of the capability that has the channels. Each refuses by throwing a `Refusal`. */
export interface Channels {
  hook(tenant: TenantAccess, channel: string, request: HookRequest, clock: Clock): Promise<WebPage>;
  /** Checks that a session can be opened to `to`. What it returns ties the session, once that exists, to them. */
  dial(
    tenant: TenantAccess,
    wanted: { channel: string; user: string; to?: string },
  ): Promise<(sessionId: string) => Promise<void>>;
  /** Checks that a message which is about to be added to a session can reach its user. */
  checkMessage(
    tenant: TenantAccess,
    session: { id: string; channel: string },
    message: { text?: string; template?: { name: string; language?: string; params: string[] } },
  ): Promise<void>;
}
