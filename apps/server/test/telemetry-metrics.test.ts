import { sequence } from "@arreio/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { onPostgres } from "./support/database.ts";
import { ask } from "./support/scenes.ts";
import { call, OPERATOR_KEY, useWorld } from "./support/world.ts";

const world = useWorld({ ARREIO_LOG_LEVEL: "silent" });

const get = (key, url = world.url) => fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${key}` } });

/** Each series and its value. */
async function scrape(url?) {
  const lines = (await (await get(OPERATOR_KEY, url)).text()).matchAll(/^([a-z].*) (\S+)$/gm);
  return Object.fromEntries([...lines].map(([, series, value]) => [series, Number(value)]));
}

/** A read, a call to a tool that does not exist, an answer, and a request for a path that does not exist. */
async function useAs(name) {
  const script = sequence(call("get_order"), call(`invented_${name}`), { text: "Done." });
  const tenant = await world.tenant(script, ({ models }) => Object.assign(models.medium, { name }));
  await tenant.admin.send("GET", `/${name}`);
  return ask(tenant, "Go.", { user: name });
}

test("/metrics counts runs, steps, calls, tokens, cost and requests", async () => {
  const { usage, costUsd } = await useAs("first");
  const series = await scrape();
  expect(series).toMatchObject({
    'arreio_runs_total{kind="agent",stop_reason="completed"}': 1,
    'arreio_runs_total{kind="agent",stop_reason="failed"}': 0,
    'arreio_steps_total{outcome="stop"}': 3,
    'arreio_calls_total{status="ok"}': 1,
    'arreio_calls_total{status="denied"}': 1,
    'arreio_tokens_total{type="input"}': usage.inputTokens,
    'arreio_tokens_total{type="output"}': usage.outputTokens,
    'arreio_run_duration_seconds_count{kind="agent"}': 1,
    'arreio_http_requests_total{method="POST",route="/v1/sessions/:id/runs",status="200"}': 1,
    'arreio_http_requests_total{method="other",route="other",status="404"}': 1,
    arreio_cost_usd_total: costUsd,
    arreio_step_duration_seconds_count: 3,
    arreio_call_duration_seconds_count: 1,
  });
  expect(series.process_resident_memory_bytes).toBeGreaterThan(0);
  expect((await scrape()).process_start_time_seconds).toBe(series.process_start_time_seconds);
});

test("no name that a tenant, a user or a model chooses makes a series", async () => {
  await useAs("second");
  await scrape();
  const before = Object.keys(await scrape());
  await useAs("third");
  expect(Object.keys(await scrape())).toEqual(before);
});

test("a tool that the model was never offered counts as an alert", async () => {
  const script = sequence(call("refund"), { text: "No." });
  await ask(await world.tenant(script, ({ agents }) => Object.assign(agents.support, { tools: ["get_order"] })));
  expect((await scrape())['arreio_alerts_total{kind="tool"}']).toBe(1);
});

test("only the operator may read them", async () => {
  const { admin } = await world.tenant();
  expect((await fetch(`${world.url}/metrics`)).status).toBe(401);
  expect((await get(admin.key)).status).toBe(403);
  expect((await get(OPERATOR_KEY)).headers.get("content-type")).toMatch(/^text\/plain; version=0\.0\.4/);
});

test("telemetry that throws costs a run nothing", async () => {
  const note = vi.spyOn(world.server.services.metrics, "note").mockImplementation(() => {
    throw new Error("Broken.");
  });
  onTestFinished(() => note.mockRestore());
  expect((await useAs("fourth")).output).toBe("Done.");
  expect(note).toHaveBeenCalled();
});

test.runIf(onPostgres)("a worker serves them too", async () => {
  const { url } = await world.spawn("worker");
  expect((await scrape(url)).arreio_sessions_driven).toBe(0);
  expect((await get("wrong", url)).status).toBe(401);
});
