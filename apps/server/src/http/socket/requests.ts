import { callResult, newRun, type socketRequest } from "@arreio/contract";
import { invalidField, View } from "@arreio/runtime";
import type { z } from "zod";
import type { Services } from "../../services.ts";
import type { Caller } from "../access.ts";
import { parseOrRefuse } from "../bodies.ts";
import { oncePer } from "../idempotency.ts";
import { cancelRun, decideApproval, reportResult } from "../operations/settle.ts";
import { sendMessage, withoutCredentials } from "../operations/start.ts";
import { type Watch, watchRun, watchSession } from "../operations/watch.ts";
import type { Streams } from "./streams.ts";

/** Does what a socket's client asks, as the route for it would. `watch` is what the socket is then to follow. */
export async function perform(
  services: Services,
  caller: Caller,
  streams: Streams,
  request: z.output<typeof socketRequest>,
): Promise<{ runId?: string; watch?: Watch }> {
  const once = (target: string, key: string | undefined, body: object) =>
    oncePer(caller, ["socket", request.type, target], key, () => body);

  switch (request.type) {
    case "start":
    case "steer": {
      const { type, id, sessionId, idempotencyKey, traceparent: _, ...given } = request;
      const message = parseOrRefuse(newRun, { whenBusy: "steer", ...given });
      streams.requireRoom(id);
      const started = await sendMessage(
        services,
        caller,
        sessionId,
        message,
        once(sessionId, idempotencyKey, withoutCredentials(given)),
      );
      const { session, runId, seq } = started;
      if (type === "steer" && streams.covers(session.id, runId)) return { runId };
      return { runId, watch: { session, view: new View({ seq, sent: 0 }, { runId, seesAll: caller.isAdmin }) } };
    }
    case "follow": {
      const { id, sessionId, runId, cursor } = request;
      streams.requireRoom(id);
      const from = { field: "cursor", cursor };
      if (runId && !sessionId) return { runId, watch: await watchRun(services, caller, runId, from) };
      if (sessionId && !runId) return { watch: await watchSession(services, caller, sessionId, from) };
      throw invalidField("runId", "or sessionId is required, and not both");
    }
    case "unfollow":
      streams.remove(request.stream);
      return {};
    case "cancel":
      return { runId: (await cancelRun(services, caller, request.runId)).id };
    case "decide": {
      const { type: _type, id: _id, approvalId, idempotencyKey, ...decision } = request;
      await decideApproval(services, caller, approvalId, decision, once(approvalId, idempotencyKey, decision));
      return {};
    }
    case "result": {
      const { type: _type, id: _id, runId, idempotencyKey, ...given } = request;
      await reportResult(services, caller, runId, parseOrRefuse(callResult, given), once(runId, idempotencyKey, given));
      return { runId };
    }
  }
}
