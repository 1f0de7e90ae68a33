import { MAX_MESSAGE_CHARS, userId } from "@arreio/contract";
import { claimedHistory, type Said } from "@arreio/core";
import { type Chat, invalidField } from "@arreio/runtime";
import type { SessionRow } from "@arreio/store";
import { v7 } from "uuid";
import type { Services } from "../../services.ts";
import { agentsOf, type Caller, userOfAgent } from "../access.ts";
import { actingAs } from "../authenticate.ts";
import { parseOrRefuse } from "../bodies.ts";
import { oncePer } from "../idempotency.ts";
import { ownedSession } from "../owned.ts";
import { checked, threadOf } from "./thread.ts";

export function chatOf(services: Services, caller: Caller): Chat {
  const { sessions } = services.store;
  const { tenant } = caller;

  async function find(agent: string, by: { externalId: string } | { id: string }): Promise<SessionRow | undefined> {
    const user = userOfAgent(caller, agent).id;
    const row = await ("id" in by
      ? sessions.find(tenant, by.id)
      : sessions.list(tenant, { user, ...by }, { limit: 1 }).then(({ rows }) => rows[0]));
    return row?.user === user && row.agent === agent ? row : undefined;
  }

  function opening(agent: string, earlier: Said[]) {
    if (earlier.length === 0) return undefined;
    if (earlier.reduce((chars, { text }) => chars + text.length, 0) > MAX_MESSAGE_CHARS)
      throw invalidField(
        "messages",
        `must have at most ${MAX_MESSAGE_CHARS} characters before the last, in a new session`,
      );
    const runId = v7();
    const history = claimedHistory(earlier, tenant.config.agents.get(agent)?.guardrails.input ?? [], runId);
    return { type: "session.forked", runId, seq: 1, at: Date.now(), ...history } as const;
  }

  return {
    user: caller.user?.id,
    as: async (user) => chatOf(services, await actingAs(services, caller, parseOrRefuse(userId, user, "user"))),
    agents: () => agentsOf(caller),

    async find(agent, by) {
      const row = await find(agent, by);
      return row && threadOf(services, caller, row);
    },

    async open(agent, first, { externalId, earlier = [], key }) {
      checked(first);
      let row = externalId === undefined ? undefined : await find(agent, { externalId });
      if (row) return threadOf(services, caller, row);
      const user = userOfAgent(caller, agent).id;
      const wanted = { id: v7(), user, agent, externalId, metadata: {}, fork: opening(agent, earlier) };
      const once = oncePer(caller, ["open"], key, () => agent);
      const id = await once(wanted.id, async (receipt) => {
        row = await sessions.create(tenant, wanted, receipt);
      });
      return threadOf(services, caller, row ?? (await ownedSession(services, caller, id)));
    },
  };
}
