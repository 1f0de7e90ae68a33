import type { ConfigChoice, RunFilter } from "@arreio/contract";
import type { Caps, Config, Flag, JournalEvent, JsonObject, State, Tool } from "@arreio/core";
import type { Page, PageRequest } from "../routes/paging.ts";
import type { ToolCall, ToolOutcome } from "../tool.ts";
import type { Ports } from "./ports.ts";
import type { TenantAccess } from "./tenant.ts";

export interface PastRun {
  id: string;
  sessionId: string;
  user: string;
  firstSeq: number;
  lastSeq: number;
}

/** What one tenant's runs did, and the rules that they did it under. It can change nothing. */
export interface Past {
  /** The sessions that have such runs, newest first, each with those runs. `left` counts the later pages' sessions. */
  sessions(filter: RunFilter, page: PageRequest): Promise<Page<{ id: string; runs: string[] }> & { left: number }>;
  /** Turns that have ended, chosen by chance, and by the same chance each time. */
  sample(filter: RunFilter, size: number): Promise<PastRun[]>;
  run(id: string): Promise<PastRun | undefined>;
  events(sessionId: string, firstSeq: number, lastSeq: number): Promise<JournalEvent[]>;
  /** Each event of a session, with the state just before it. */
  relive(sessionId: string): AsyncIterable<[JournalEvent, State]>;
  /** Refuses a version that the tenant does not have, and a document that is not valid. A document's version is 0. */
  config(choice: ConfigChoice): Promise<Config>;
  /** The tenant's variables, had this been its config. */
  vars(config: Config): JsonObject;
  /** The present overrides. */
  flags: ReadonlyMap<string, Flag>;
  /** As they are now. With no `roles`, they follow a config's defaults. */
  user(id: string): Promise<{ roles?: string[]; attributes: JsonObject }>;
  /** What people thought of these runs, where they said so and agreed. */
  ratings(runIds: string[]): Promise<Map<string, "up" | "down">>;
}

/** The real parts of a run that is only rehearsed. None of them can cause an effect, or open a breaker for real runs. */
export interface Stage extends Pick<Ports, "models" | "operatorEndpoint" | "health" | "log"> {
  /** The tenant as if this were its config. Its transactions are read-only. */
  tenant: TenantAccess;
  guidance: Ports["sources"]["guidance"];
  caps: Caps;
  /** Runs `work`, and counts what it cost toward the caps. Refuses if one is spent, or could not count `model`. */
  metered<Result>(work: () => Promise<Result>, model?: string): Promise<Result>;
  /** A way to run the tool, if it is one that is marked as `contained`. */
  contained(tool: Pick<Tool, "type" | "name">): ((call: Omit<ToolCall, "http">) => Promise<ToolOutcome>) | undefined;
}
