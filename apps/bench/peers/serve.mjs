// What the peers' servers have around their frameworks, which is what the baseline has: Fastify and a pool.
import Fastify from "fastify";
import pg from "pg";

/** It keeps its connections, so that no round pays for reconnecting after the others' rounds. */
export function connect(options) {
  return new pg.Pool({ connectionString: process.env.DATABASE_URL, idleTimeoutMillis: 0, ...options });
}

/** Each action answers `POST /sessions/ID/ACTION`. It gets the body with `session`, and Node's own response. */
export async function serve(actions) {
  const app = Fastify();
  for (const [name, action] of Object.entries(actions)) {
    app.post(`/sessions/:session/${name}`, async ({ params, body }, reply) => {
      reply.hijack();
      try {
        await action({ ...body, ...params }, reply.raw);
      } catch (error) {
        reply.raw.end(frame({ type: "error", errorText: `${error}` }));
      }
    });
  }
  console.log(`The peer is listening on ${await app.listen({ host: "127.0.0.1", port: Number(process.env.PORT) })}`);
}

/**
 * Sends a framework's stream as server-sent events, less the chunks for which `toEvent` gives nothing. The events are
 * named as the AI SDK's are, so that one client reads every peer.
 */
export async function relay(chunks, response, toEvent) {
  response.writeHead(200, { "content-type": "text/event-stream" });
  for await (const chunk of chunks) {
    const event = toEvent(chunk);
    if (event) response.write(frame(event));
  }
  response.end(frame({ type: "finish" }));
}

function frame(event) {
  return `data: ${JSON.stringify(event)}\n\n`;
}
