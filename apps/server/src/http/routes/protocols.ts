import { MAX_CHAT_BODY_BYTES } from "@arreio/contract";
import { z } from "zod";
import { capabilities } from "../../capabilities.ts";
import { VERSION } from "../../root.ts";
import type { Services } from "../../services.ts";
import type { App } from "../access.ts";
import { chatOf } from "../chat/chat.ts";
import { disconnected } from "../closing.ts";
import { problemFor } from "../problems.ts";
import { sendStream } from "../sse.ts";

const response = { 200: z.unknown().describe("As its protocol defines it.") };

/** Serves other protocols, behind the same guard and through the same operations as the API's own routes. */
export function protocolRoutes(app: App, services: Services): void {
  for (const route of capabilities.flatMap((capability) => capability.protocolRoutes ?? [])) {
    const { method, path, access, errorBody, summary, description, params, body } = route;
    app.route({
      method,
      url: path,
      config: { access, errorBody },
      bodyLimit: MAX_CHAT_BODY_BYTES,
      schema: { tags: ["protocols"], summary, description, response, ...(params && { params }), ...(body && { body }) },
      async handler(request, reply) {
        const { caller } = request;
        const signal = disconnected(reply);
        const answer = await route.handle({
          params: request.params,
          body: request.body,
          headers: request.headers as Record<string, string>,
          tenant: caller.tenant,
          chat: chatOf(services, caller),
          version: VERSION,
          signal,
          problemFor: (error) => problemFor(error as Error, request),
        });
        reply.headers(answer.headers ?? {});
        if (answer.frames) return sendStream(reply, answer.frames, (frame) => frame, signal);
        return reply.code((answer.status ?? 200) as 200).send(answer.json);
      },
    });
  }
}
