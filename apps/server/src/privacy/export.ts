import { messagesOf } from "@arreio/core";
import { everyRow, publicEvents, readEvents } from "@arreio/runtime";
import { personalData } from "../capabilities.ts";
import type { Caller } from "../http/access.ts";
import { presentProposal } from "../http/inbox.ts";
import { presentCredential } from "../http/present.ts";
import type { Services } from "../services.ts";

/** All that is kept about a user, as pieces of one JSON document. It holds one session or one file at a time. */
export async function* exportUser(services: Services, caller: Caller, user: { id: string }): AsyncGenerator<string> {
  const { store } = services;
  const { tenant } = caller;
  const lists: Record<string, () => AsyncIterable<object> | Promise<object[]>> = {
    sessions: () => sessionsOf(services, caller, user.id),
    proposals: () =>
      everyRow(async (page) => {
        const { rows, last } = await store.proposals.list(tenant, { user: user.id }, page);
        return { rows: rows.map(presentProposal), last };
      }),
    credentials: () => store.credentials.list(tenant, user.id).then((rows) => rows.map(presentCredential)),
    spending: () => store.records(tenant).spending(user.id),
  };
  for (const [key, list] of personalData.flatMap(({ exports }) => Object.entries(exports))) {
    lists[key] = () => list(tenant, user.id);
  }

  yield JSON.stringify({ exportedAt: new Date(), user }).slice(0, -1);
  for (const [key, list] of Object.entries(lists)) {
    yield `,\n${JSON.stringify(key)}:[`;
    let separator = "\n";
    for await (const item of await list()) {
      yield separator + JSON.stringify(item);
      separator = ",\n";
    }
    yield "]";
  }
  yield "}\n";
}

async function* sessionsOf({ store }: Services, { tenant, isAdmin }: Caller, user: string) {
  for await (const { id, agent, externalId, metadata, createdAt } of everyRow((page) =>
    store.sessions.list(tenant, { user }, page),
  )) {
    const journal = await readEvents(store.journal, { tenant, id }, 1);
    const messages = messagesOf(journal).map((message) => ({ ...message, at: new Date(message.at) }));
    const events = journal.flatMap((event) =>
      publicEvents(event, isAdmin).map((shown) => ({ ...shown, at: new Date(event.at) })),
    );
    yield { id, agent, externalId, metadata, createdAt, messages, events };
  }
}
