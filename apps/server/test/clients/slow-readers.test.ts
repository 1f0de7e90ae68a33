import { once } from "node:events";
import { request } from "node:http";
import { createInterface } from "node:readline";
import { until } from "@arreio/testkit";
import { expect, onTestFinished, test } from "vitest";
import { streamedTexts } from "../support/api.ts";
import { shop } from "../support/clients.ts";
import { withAgent } from "../support/scenes.ts";
import { openSocket } from "../support/socket.ts";
import { useWorld } from "../support/world.ts";

const world = useWorld();

const ANSWER = "All work and no play. ".repeat(10_000);
/** Together several times what the kernel takes for a connection that is not read. */
const RUNS = 100;
/** A batch is at most one read of the journal, and here it is far less. */
const MAX_HELD_BYTES = 2_000_000;

/** What the server has written to its connections, and they have not taken. */
function heldBytes() {
  const port = Number(new URL(world.url).port);
  const own = process._getActiveHandles().filter(({ localPort, remotePort }) => localPort === port && remotePort);
  return Math.max(...own.map(({ writableLength }) => writableLength));
}

test("readers that stall hold little of the server, delay nobody, and miss nothing", async () => {
  const script = () => ({ text: ANSWER, usage: { input: 1, output: 1 } });
  const tenant = await shop(world, withAgent({ context: { keepTurns: 1 } }), script);
  const session = await tenant.session();
  const path = `/v1/sessions/${session.id}/events`;

  const stalled = request(world.url + path, { headers: { ...tenant.headers, accept: "text/event-stream" } }).end();
  const [response] = await once(stalled, "response");
  onTestFinished(() => response.destroy());
  const socket = await openSocket(world, { headers: tenant.headers });
  const { id } = await socket.ask("follow", { sessionId: session.id });
  socket.pause();
  const healthy = await tenant.ana.stream(path);

  for (let run = 0; run < RUNS; run++) expect((await session.say("Go on.")).stopReason).toBe("completed");
  const ended = (events) => events.filter(({ type }) => type === "run.ended").length === RUNS;
  await until(() => ended(healthy.events));
  expect(heldBytes()).toBeGreaterThan(0);
  expect(heldBytes()).toBeLessThan(MAX_HELD_BYTES);

  socket.resume();
  await until(() => ended(socket.eventsOf(id)));
  expect(streamedTexts(socket.eventsOf(id)).filter((text) => text === ANSWER)).toHaveLength(RUNS);
  let ends = 0;
  for await (const line of createInterface(response)) if (line === "event: run.ended" && ++ends === RUNS) break;
  expect(ends).toBe(RUNS);
}, 180_000);
