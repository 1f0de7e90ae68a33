import type { Health } from "../health.ts";
import type { Inquiry, Listing, ToolCall, ToolOutcome } from "../tool.ts";
import type { Bus } from "./bus.ts";
import type { Clock } from "./clock.ts";
import type { Credentials } from "./credentials.ts";
import type { Journal, SessionRef } from "./journal.ts";
import type { Logger } from "./log.ts";
import type { Endpoint, Models } from "./models.ts";
import type { Observer } from "./observer.ts";
import type { Presence } from "./presence.ts";
import type { Rulebook } from "./rulebook.ts";
import type { Sources } from "./sources.ts";

/** The `provider` of the models that the operator gives every tenant. No config can have one of this name. */
export const OPERATOR_PROVIDER = "(operator)";

/** All of the outside world that the runtime knows. */
export interface Ports {
  journal: Journal;
  rulebook: Rulebook;
  credentials: Credentials;
  presence: Presence;
  bus: Bus;
  models: Models;
  operatorEndpoint?: Endpoint;
  runTool(session: SessionRef, call: Omit<ToolCall, "http" | "callbackUrl">): Promise<ToolOutcome>;
  listTools(inquiry: Omit<Inquiry, "http">): Promise<Listing>;
  sources: Sources;
  health: Health;
  clock: Clock;
  log: Logger;
  observer?: Observer;
}
