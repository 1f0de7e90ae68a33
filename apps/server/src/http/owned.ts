import { notFound, UUID } from "@arreio/runtime";
import type { RunRow, SessionRow } from "@arreio/store";
import { z } from "zod";
import type { Services } from "../services.ts";
import { type Caller, deciderOf, maySee } from "./access.ts";

// What belongs to another user is answered exactly as what does not exist.

export const idParams = z.object({ id: z.string().regex(UUID) });

export function owned<Thing extends { user: string; agent: string }>(
  caller: Caller,
  thing: Thing | undefined,
  what: string,
): Thing {
  if (!thing || !maySee(caller, thing)) throw notFound(what);
  return thing;
}

export async function ownedSession({ store }: Services, caller: Caller, id: string): Promise<SessionRow> {
  return owned(caller, await store.sessions.find(caller.tenant, id), "session");
}

export async function ownedRun({ store }: Services, caller: Caller, id: string): Promise<RunRow> {
  return owned(caller, await store.runs.find(caller.tenant, id), "run");
}

/** The runs that a child works for, nearest first. An undo works for none: its parent is what it takes back. */
export async function runsAbove(services: Services, caller: Caller, { kind, parentId }: RunRow): Promise<RunRow[]> {
  if (kind === "undo" || parentId === null) return [];
  const parent = await ownedRun(services, caller, parentId);
  return [parent, ...(await runsAbove(services, caller, parent))];
}

/**
 * For reading: besides its user and admins, whoever may decide a pending approval can read the session behind it. Its
 * agent's staff see no more than its user does.
 */
async function readable<Thing extends { user: string; agent: string }>(
  { store }: Services,
  caller: Caller,
  thing: Thing | undefined,
  sessionId: string | undefined,
  what: string,
): Promise<Thing & { seesAll: boolean; isDecider: boolean }> {
  if (!thing || sessionId === undefined) throw notFound(what);
  if (maySee(caller, thing)) return { ...thing, seesAll: caller.isAdmin, isDecider: false };
  const filter = { sessionId, status: "pending", decider: deciderOf(caller), agent: caller.agent } as const;
  if (await store.approvals.find(caller.tenant, filter)) return { ...thing, seesAll: true, isDecider: true };
  const session = staffedAgents(caller).length > 0 && (await store.sessions.find(caller.tenant, sessionId));
  if (!session || !isStaffOf(caller, session)) throw notFound(what);
  return { ...thing, seesAll: false, isDecider: true };
}

export async function readableSession(services: Services, caller: Caller, id: string) {
  const session = await services.store.sessions.find(caller.tenant, id);
  return readable(services, caller, session, id, "session");
}

/** The agents whose policy names one of the caller's roles as staff. */
export function staffedAgents({ tenant, user, agent: only }: Caller): string[] {
  return [...tenant.config.agents].flatMap(([name, { policy }]) =>
    (only ?? name) === name && policy?.staff.some((role) => user?.roles.includes(role)) ? name : [],
  );
}

/** Nobody is staff in their own conversation. */
export function isStaffOf(caller: Caller, { user, agent, activeAgent }: SessionRow): boolean {
  return caller.user?.id !== user && staffedAgents(caller).some((name) => name === agent || name === activeAgent);
}

export async function readableRun(services: Services, caller: Caller, id: string) {
  const run = await services.store.runs.find(caller.tenant, id);
  return readable(services, caller, run, run?.sessionId, "run");
}
