import { ADMIN_ROLE, mayUseAgent } from "@arreio/core";
import {
  AlreadySettled,
  type Followers,
  Gone,
  type Receipt,
  Refusal,
  Repeated,
  type Runtime,
  SessionClosed,
  type Sessions,
  TooManyRuns,
  UUID,
  View,
} from "@arreio/runtime";
import type { Store } from "@arreio/store";
import { v7 } from "uuid";
import type { Caller } from "./http/access.ts";
import { Inbox } from "./http/inbox.ts";
import type { RateLimit } from "./live/rate-limit.ts";
import { files } from "./sources.ts";
import type { Directory, Tenant } from "./tenants/directory.ts";

/** How long a message waits for room in a session that has too many open runs. */
const FULL_SESSION_WAIT_MS = 10_000;

export interface SessionParts {
  store: Store;
  directory: Directory;
  runtime: Runtime;
  followers: Followers;
  rateLimit: RateLimit;
}

/** The API's ways in to sessions, for the entry `name` of a section, which speaks for users. */
export function sessionsFor(parts: SessionParts, tenant: Tenant, section: string, name: string): Sessions {
  const { store, directory, runtime, followers, rateLimit } = parts;
  const inbox = new Inbox(parts);
  const actor = `${section}:${name}`;
  const receipt = (step: string, key: string, user?: string, result = ""): Receipt => ({
    key: `${actor}/${step}/${key}`,
    requestHash: "",
    result,
    user,
  });
  const find = async (caller: Caller, id: string) => {
    if (!UUID.test(id)) return undefined;
    return inbox.find(caller, id).catch((error) => (error instanceof Refusal ? undefined : Promise.reject(error)));
  };

  return {
    async mayUse(user, agent) {
      return tenant.config.agents.has(agent) && mayUseAgent(tenant.config, await directory.user(tenant, user), agent);
    },

    async open({ key, ...wanted }) {
      const id = v7();
      const create = (once?: Receipt) => store.sessions.create(tenant, { ...wanted, id, metadata: {} }, once);
      const session = await create(receipt("session", key, wanted.user, id)).catch(async (error) => {
        if (!(error instanceof Repeated)) throw error;
        const first = await store.sessions.find(tenant, error.result);
        return first?.user === wanted.user && first.status !== "closed" ? first : create();
      });
      return session.id;
    },

    async accept(id, { key, text, files: fileIds }) {
      const owner = await store.sessions.owner(tenant, id);
      if (!owner) return { type: "closed" };
      const { agent, user } = owner;
      const afterMs = await rateLimit(tenant, user);
      if (afterMs !== undefined) return { type: "later", afterMs };

      const attachments = fileIds.length > 0 ? await files.find(tenant, user, fileIds) : undefined;
      const input = { runId: v7(), agent, user, text, attachments, whenBusy: "queue" } as const;
      try {
        await runtime.accept({ tenant, id }, input, { background: true, receipt: receipt("run", key, user) });
      } catch (error) {
        if (error instanceof TooManyRuns) return { type: "later", afterMs: FULL_SESSION_WAIT_MS };
        if (error instanceof SessionClosed || error instanceof Gone) return { type: "closed" };
        if (!(error instanceof Repeated)) throw error;
      }
      return { type: "accepted" };
    },

    read: (id, seq, limit) => store.journal.read({ tenant, id }, seq, limit),

    async *follow({ sessionId, runId, seq }, signal) {
      const view = new View({ seq, sent: 0 }, { runId, untilWaiting: true, seesAll: false });
      for await (const batch of followers.follow({ tenant, id: sessionId }, view, signal))
        yield batch.map(({ event }) => event);
    },

    approval: async (id) => (await find({ tenant, credential: "admin", actor, isAdmin: true }, id))?.approval,

    async decide(id, { key, approvalId, yes }) {
      const user = await directory.user(tenant, id);
      const isAdmin = user.roles.includes(ADMIN_ROLE);
      const caller: Caller = { tenant, credential: "token", actor: `${actor} as user:${id}`, user, isAdmin };
      const found = await find(caller, approvalId);
      if (!found?.mayDecide) return "forbidden";
      try {
        await inbox.decide(caller, found.approval, { yes }, receipt("decision", key, id));
      } catch (error) {
        if (error instanceof AlreadySettled || error instanceof Gone) return "settled";
        if (!(error instanceof Repeated)) throw error;
      }
      return "decided";
    },

    async failDelivery(id, key, failure) {
      await runtime.failDelivery({ tenant, id }, failure, receipt("failure", key)).catch((error) => {
        if (!(error instanceof Repeated)) throw error;
      });
    },
  };
}
