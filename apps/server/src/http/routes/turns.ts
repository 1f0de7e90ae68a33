import { newRun, newUndo, publicEvent, run } from "@arreio/contract";
import { type Attachment, mayUseAgent, type Tier, tierProblem } from "@arreio/core";
import {
  type Accepted,
  forbidden,
  invalidField,
  parsePlaced,
  type Receipt,
  Refusal,
  type SessionRef,
  View,
} from "@arreio/runtime";
import type { SessionOwner } from "@arreio/store";
import type { FastifyReply, FastifyRequest } from "fastify";
import { v7 } from "uuid";
import type { Services } from "../../services.ts";
import { files } from "../../sources.ts";
import type { App, Caller } from "../access.ts";
import { once } from "../idempotency.ts";
import { idParams, owned, ownedRun, presentRun, runsAbove } from "../owned.ts";
import { rateRefusal } from "../rate.ts";
import { disconnected, sendStream, wantsStream } from "../sse.ts";

const config = { access: "member" } as const;
const about = {
  tags: ["runs"],
  description:
    "Answers when the run ends or starts to wait, or streams it for Accept: text/event-stream. A disconnect never cancels.",
  params: idParams,
  response: {
    200: { content: { "application/json": { schema: run }, "text/event-stream": { schema: publicEvent } } },
    202: run,
  },
};

/** The routes that start a run. */
export function turnRoutes(app: App, services: Services): void {
  const { store, runtime, followers, directory } = services;

  app.post(
    "/sessions/:id/runs",
    { config, schema: { ...about, summary: "Send a message, and so start a run", body: newRun } },
    async (request, reply) => {
      const { caller } = request;
      const { input: text, attachments: fileIds, tier, whenBusy, background } = request.body;
      const owner = owned(caller, await store.sessions.owner(caller.tenant, request.params.id), "session");
      const { id, agent, user } = owner;
      if ((caller.user?.id ?? user) !== user)
        throw forbidden("An admin can read another user's session, but not speak in it.");
      const session = { tenant: caller.tenant, id };

      return start(request, reply, session, background, async (receipt) => {
        const attachments = fileIds?.length ? await files.find(caller.tenant, user, fileIds) : undefined;
        const refusal =
          (await refuseAgent(caller, owner, tier)) ??
          refuseFiles(fileIds, attachments) ??
          (await refuseRate(caller, user, reply));
        // A retry of a message that was accepted gets its run, whatever has changed since.
        if (refusal) throw receipt ? await store.refuseUnlessRepeated(caller.tenant, receipt, refusal) : refusal;
        if (!caller.user) await store.admin(caller.tenant, caller.actor).note("session.speak", id);
        return runtime.accept(
          session,
          { runId: v7(), agent, user, text, attachments, tier, whenBusy },
          { background, receipt },
        );
      });
    },
  );

  app.post(
    "/runs/:id/undo",
    { config, schema: { ...about, summary: "Undo what a run did, in a new run", body: newUndo } },
    async (request, reply) => {
      const { caller, params, body } = request;
      const row = await ownedRun(services, caller, params.id);
      const { id, sessionId, firstSeq, user } = row;
      // The runs above a child build on what it did.
      if ([row, ...(await runsAbove(services, caller, row))].some(({ status }) => status !== "ended"))
        throw new Refusal(
          409,
          "run_not_ended",
          "A run can be undone once it has ended, as have any above it. Cancel it first.",
        );
      const session = { tenant: caller.tenant, id: sessionId };

      return start(request, reply, session, body.background, async (receipt) => {
        const refusal = await refuseRate(caller, user, reply);
        if (refusal) throw receipt ? await store.refuseUnlessRepeated(caller.tenant, receipt, refusal) : refusal;
        const placed = await runtime.undo(session, { runId: id, firstSeq, by: caller.actor }, { ...body, receipt });
        if (!placed)
          throw new Refusal(
            409,
            "nothing_to_undo",
            "This run made no call that is known to have happened and has an undo.",
          );
        return placed;
      });
    },
  );

  async function refuseAgent({ tenant }: Caller, owner: SessionOwner, tier?: Tier): Promise<Refusal | undefined> {
    const user = await directory.user(tenant, owner.user);
    const agent = tenant.config.agents.get(owner.agent);
    if (!agent || !mayUseAgent(tenant.config, user, owner.agent))
      return forbidden(`This user may no longer use the agent ${owner.agent}.`);
    const problem = tier && tierProblem(tenant.config, agent, user.roles, tier);
    return problem ? invalidField("tier", problem) : undefined;
  }

  async function refuseRate({ tenant }: Caller, user: string, reply: FastifyReply): Promise<Refusal | undefined> {
    const waitMs = await services.rateLimit(tenant, user);
    return waitMs === undefined ? undefined : rateRefusal(reply, waitMs, "started too many runs");
  }

  /** Commits the input, unless the request is a repeat, and answers in the way that was asked for. */
  async function start(
    request: FastifyRequest,
    reply: FastifyReply,
    session: SessionRef,
    background: boolean,
    accept: (receipt: Receipt | undefined) => Promise<Accepted>,
  ) {
    const { caller } = request;
    let accepted: Accepted | undefined;
    const first = await once(request, "", async (receipt) => {
      accepted = await accept(receipt);
    });
    const { runId, seq, known }: Accepted = accepted ?? parsePlaced(first);
    const read = async () => presentRun(await ownedRun(services, caller, runId), caller);
    reply.header("arreio-run", runId).removeHeader("retry-after");
    if (background) return reply.code(202).send(await read());

    const signal = disconnected(reply);
    const view = new View({ seq, sent: 0 }, { runId, untilWaiting: true, seesAll: caller.isAdmin });
    const batches = followers.follow(session, view, signal, known);
    if (wantsStream(request)) return sendStream(reply, batches, signal);

    for await (const _ of batches);
    // A server that is shutting down has handed the run over, and the client can follow it on another.
    const answer = await read();
    return reply.code(view.ended || answer.status === "ended" ? 200 : 202).send(answer);
  }
}

function refuseFiles(ids: string[] = [], found: Attachment[] = []): Refusal | undefined {
  const known = new Set(found.map(({ id }) => id));
  const missing = ids.findIndex((id) => !known.has(id));
  return missing < 0 ? undefined : new Refusal(404, "not_found", `There is no such file: attachments.${missing}.`);
}
