import { until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { api } from "../support/api.ts";
import { shop } from "../support/clients.ts";
import { openSocket } from "../support/socket.ts";
import { useWorld } from "../support/world.ts";

const world = useWorld({}, { inProcess: false });
const anybody = api(() => world.url);

async function ticketed(ttl?) {
  const server = await world.spawn("all", { ARREIO_LOG_LEVEL: "debug" });
  const tenant = await shop(world);
  const run = await (await tenant.session()).say("Hello.");
  return { server, tenant, run, ...(await tenant.ana.post("/tickets", { runId: run.id, ttl })) };
}

test("a ticket opens its own path, again and again, and nothing else; and no log has it", async () => {
  const { server, tenant, run, ticket, path } = await ticketed();
  for (const _ of [1, 2]) expect((await (await anybody.stream(path)).done).at(-1).output).toBe("You said: Hello.");

  const others = [`/runs/${run.id}`, `/sessions/${run.sessionId}/events`, "/sessions", "/ws"];
  for (const other of others) expect((await anybody.send("GET", `${other}?ticket=${ticket}`)).status).toBe(401);
  expect((await anybody.using(ticket).send("GET", "/sessions")).status).toBe(401);
  expect((await anybody.send("GET", path.slice(0, -4))).status).toBe(401);

  const bobs = await tenant.admin.as("bob").post("/tickets", { runId: run.id });
  expect((await anybody.send("GET", bobs.path)).status).toBe(404);
  await server.signal("SIGTERM");
  expect(server.output()).not.toContain(ticket.slice(-30));
  expect(Buffer.from(ticket, "base64url").toString()).not.toContain(tenant.id);
});

test("a ticket ends with its time, and with the key that it stands for", async () => {
  const { tenant, run, path } = await ticketed("1s");
  await until(async () => (await anybody.send("GET", path)).body.code === "ticket_expired");

  const { id, key } = await tenant.admin.post("/keys", { kind: "service" });
  const byKey = await tenant.admin.using(key).as("ana").post("/tickets", { runId: run.id });
  expect((await anybody.send("GET", byKey.path)).status).toBe(200);
  await tenant.admin.delete(`/keys/${id}`);
  expect((await anybody.send("GET", byKey.path)).status).toBe(401);
  expect((await tenant.ana.send("POST", "/tickets", { ttl: "11m" })).status).toBe(422);
});

test("a socket's ticket works once", async () => {
  const { tenant } = await ticketed();
  const { path } = await tenant.ana.post("/tickets", {});
  const tries = await Promise.allSettled([1, 2, 3].map(() => openSocket(world, { path })));
  expect(tries.map(({ status }) => status).sort()).toEqual(["fulfilled", "rejected", "rejected"]);
});
