import { until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { openShop, steps } from "../sdk/shop.ts";
import { call, useWorld } from "../support/world.ts";
import { OPEN, workplace } from "./bin.ts";

const world = useWorld();
const { arreio: command, start } = workplace();

test("chat tells the agent that it cannot run a client's tool, and shows the answer", async () => {
  const { token } = await openShop(world, steps(call("locate", {}), call("locate", { precise: true })));
  const env = { ARREIO_URL: world.url, ARREIO_KEY: token };
  const { code, stdout, stderr } = await command(["chat", "support"], env, "Where am I?\n");
  expect(stdout).toContain("they are in a terminal");
  expect(stderr.match(/locate: error/g)).toHaveLength(2);
  expect(stderr).not.toContain("still waiting");
  expect(code).toBe(0);
});

test("chat leaves the call of a run that it did not start to the app", async () => {
  const { token, arreio, sessionId } = await openShop(world, steps(call("locate", {})));
  const { id, waitingFor } = await arreio.runs.create(sessionId, { input: "Where am I?" });
  const chat = start(["chat", "support", "--session", sessionId], { ARREIO_URL: world.url, ARREIO_KEY: token }, OPEN);
  await until(() => chat.stderr.includes("Waiting for your app to run a tool"));
  await arreio.runs.report(id, { callId: waitingFor[0].id, result: "Recife" });
  await until(() => chat.stdout.includes("Recife"));
  expect((await chat.leave()).code).toBe(0);
});
