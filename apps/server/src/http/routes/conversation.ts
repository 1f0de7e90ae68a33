import { closing, handback, message, newMessage, session } from "@arreio/contract";
import { messagesOf } from "@arreio/core";
import { forbidden, notFound } from "@arreio/runtime";
import type { SessionRow } from "@arreio/store";
import { z } from "zod";
import { channels } from "../../capabilities.ts";
import type { Services } from "../../services.ts";
import { type App, type Caller, maySee } from "../access.ts";
import { onceFor } from "../idempotency.ts";
import { idParams, isStaffOf } from "../owned.ts";
import { presentMessage, presentSession } from "../present.ts";

const config = { access: "member" } as const;
const about = { tags: ["sessions"], params: idParams };

/** What the company's people and systems do in a session, with no run. */
export function conversationRoutes(app: App, { store, runtime }: Services): void {
  async function find(caller: Caller, id: string): Promise<SessionRow> {
    const row = await store.sessions.find(caller.tenant, id);
    if (!row || !(maySee(caller, row) || isStaffOf(caller, row))) throw notFound("session");
    return row;
  }

  /** With a token of their own, a user could put words in the company's mouth. */
  async function findAsCompany(caller: Caller, id: string) {
    const row = await find(caller, id);
    if (caller.credential === "token" && caller.user?.id === row.user)
      throw forbidden("This is for the company: a key, an admin, or the agent's staff.");
    return { row, ref: { tenant: caller.tenant, id }, owner: { agent: row.agent, user: row.user } };
  }

  app.post(
    "/sessions/:id/messages",
    {
      config,
      schema: {
        ...about,
        summary: "Tell the user something, with no run",
        body: newMessage,
        response: { 201: message },
      },
    },
    async (request, reply) => {
      const { caller, params, body } = request;
      const { row, ref, owner } = await findAsCompany(caller, params.id);
      const { text = "", template: name, language, params: values = [] } = body;
      const template = name === undefined ? undefined : { name, language, params: values };
      const from = isPerson(caller, row) || row.status === "taken_over" ? "person" : "platform";

      let seq: number | undefined;
      const first = await onceFor(request)("", async (receipt) => {
        const { id, channel } = row;
        if (channel !== null) {
          // A retry of a message that was taken gets that message, whatever has changed since.
          await channels.checkMessage(ref.tenant, { id, channel }, { text, template }).catch(async (refusal) => {
            throw receipt ? await store.refuseUnlessRepeated(ref.tenant, receipt, refusal) : refusal;
          });
        }
        seq = await runtime.say(ref, { ...owner, text, template, from, by: caller.actor }, receipt);
      });
      const [said] = messagesOf(await store.journal.read(ref, seq ?? Number(first), 1));
      if (!said) throw notFound("session");
      return reply.code(201).send(presentMessage(said));
    },
  );

  const response = { 200: session };
  app.post(
    "/sessions/:id/takeover",
    {
      config,
      schema: {
        ...about,
        summary: "Take a session over, and have the agent keep quiet",
        body: z.strictObject({}),
        response,
      },
    },
    async ({ caller, params }) => {
      const { ref, owner } = await findAsCompany(caller, params.id);
      await runtime.takeOver(ref, owner, caller.actor);
      return presentSession(await find(caller, params.id));
    },
  );

  app.post(
    "/sessions/:id/handback",
    { config, schema: { ...about, summary: "Hand a session back to its agent", body: handback, response } },
    async ({ caller, params, body }) => {
      const { ref, owner } = await findAsCompany(caller, params.id);
      await runtime.handBack(ref, owner, caller.actor, body.note);
      return presentSession(await find(caller, params.id));
    },
  );

  app.post(
    "/sessions/:id/close",
    { config, schema: { ...about, summary: "Close a session, and cancel its runs", body: closing, response } },
    async ({ caller, params: { id }, body: { reason } }) => {
      const row = await find(caller, id);
      const from = isPerson(caller, row) ? "person" : caller.credential === "token" ? "user" : "platform";
      await runtime.close({ tenant: caller.tenant, id }, { reason, from, by: caller.actor });
      return presentSession(await find(caller, id));
    },
  );
}

function isPerson({ user }: Caller, session: SessionRow): boolean {
  return user !== undefined && user.id !== session.user;
}
