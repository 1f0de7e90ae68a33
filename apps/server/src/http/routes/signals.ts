import { newSignal, signalReceipt, tenantId } from "@arreio/contract";
import { ADMIN_ROLE, type Json } from "@arreio/core";
import { AlreadySettled, notFound, Repeated, redact, type Signal, topicOf, UUID } from "@arreio/runtime";
import { z } from "zod";
import type { Services } from "../../services.ts";
import { type Tenant, TenantSuspended } from "../../tenants/directory.ts";
import type { App } from "../access.ts";
import { onceFor } from "../idempotency.ts";
import { noContent } from "../openapi.ts";

const tags = ["signals"];
/** A receipt's result for a signal that woke no run. */
const BUFFERED = "";

/** How other systems end a run's wait. */
export function signalRoutes(app: App, { store, runtime, directory, callbackUrls }: Services): void {
  app.post(
    "/signals",
    {
      config: { access: "backend" },
      schema: {
        tags,
        summary: "Wake the run that has waited longest for a signal, or keep it for the next",
        description: "With Arreio-User, it reaches only that user's runs.",
        body: newSignal,
        response: { 200: signalReceipt },
      },
    },
    async (request) => {
      const { tenant, user } = request.caller;
      const { name, key, data = null } = request.body;
      const signal: Signal = {
        topic: topicOf({ kind: "signal", name, key }),
        user: user?.id,
        outcome: { status: "ok", result: redact(tenant.secrets, data) },
      };
      let woke: string | undefined;
      const first = await onceFor(request)(BUFFERED, async (receipt) => {
        woke = await runtime.signal(tenant, signal, receipt);
      });
      const runId = woke ?? first;
      return runId === BUFFERED ? { buffered: true as const } : { runId };
    },
  );

  app.post(
    "/callbacks/:tenant/:call/:signature",
    {
      config: { access: "signed" },
      schema: {
        tags,
        summary: "Report the result of a call that was answered with 202",
        description:
          "The address comes in the call's Arreio-Callback-Url header. The body is the result. Only the first report counts.",
        params: z.object({ tenant: tenantId, call: z.string().regex(UUID), signature: z.string() }),
        querystring: z.object({
          status: z.enum(["ok", "error"]).default("ok").describe("error: the call did not happen."),
        }),
        body: z.unknown(),
        response: { 204: noContent },
      },
    },
    async ({ params, query, body }, reply) => {
      const tenant = await directory.tenant(params.tenant);
      if (!tenant || !callbackUrls.verify(tenant, params.call, params.signature)) throw notFound("callback");
      if (tenant.suspended) throw new TenantSuspended();

      const topic = topicOf({ kind: "callback" }, params.call);
      const outcome = { status: query.status, result: redact(tenant.secrets, body as Json) };
      try {
        const woke = await runtime.signal(tenant, { topic, outcome }, { key: topic, requestHash: "", result: "" });
        if (!woke) await settleLate(tenant, params.call, outcome);
      } catch (error) {
        if (!(error instanceof Repeated)) throw error;
      }
      return reply.code(204).send();
    },
  );

  /** The call may have been closed as unknown by now. Its target's word then spares a person the question. */
  async function settleLate(tenant: Tenant, callId: string, { status, result }: Signal["outcome"]): Promise<void> {
    const question = await store.approvals.find(tenant, { callId, kind: "outcome", status: "pending" });
    if (!question) return;
    const ruling = {
      approvalId: question.id,
      yes: status === "ok",
      decider: { roles: [ADMIN_ROLE] },
      actor: "callback",
      result,
    };
    await runtime.decide({ tenant, id: question.sessionId }, ruling).catch((error) => {
      if (!(error instanceof AlreadySettled)) throw error;
    });
  }
}
