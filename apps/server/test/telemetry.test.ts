import { randomBytes } from "node:crypto";
import { sequence, until } from "@arreio/testkit";
import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { defineTool } from "../src/index.ts";
import { startServer } from "../src/server.ts";
import { readSettings } from "../src/settings.ts";
import { outline, startCollector } from "./support/collector.ts";
import { flowTenant, step } from "./support/flows.ts";
import { CURRENT, PREVIOUS, startMcp, withMcp } from "./support/mcp.ts";
import { ask, withAgent } from "./support/scenes.ts";
import { openSocket } from "./support/socket.ts";
import { call, callThenTell, never, useWorld, withTool } from "./support/world.ts";

const collector = await startCollector();
afterAll(() => collector.close());
const EXPORTING = {
  OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
  OTEL_EXPORTER_OTLP_HEADERS: "authorization=Basic%20b3RlbA==",
  OTEL_BSP_SCHEDULE_DELAY: "10",
};

function caller(flags = "01") {
  const [trace, span] = [16, 8].map((bytes) => randomBytes(bytes).toString("hex"));
  return { trace, span, traceparent: `00-${trace}-${span}-${flags}` };
}
const askIn = async (tenant, { traceparent }, options = {}) =>
  (await tenant.session()).say("Go.", options, { traceparent });
const named = (spans, wanted) => spans.find(({ name }) => name === wanted);
const contextOf = ({ trace, id }) => `00-${trace}-${id}-01`;
const sentTo = ({ erp }) => erp.requests.map(({ headers }) => headers.traceparent);
const reads = callThenTell(call("get_order"));

/** Every place that a user's, a model's or a tenant's own text can be, has the word "Private". */
async function privateRun(world) {
  const script = sequence(
    { error: { status: 503, message: "Private failure" } },
    { text: "Private aside.", ...call("get_order", { id: "Private-7" }) },
    call("Private_invention"),
    { text: "Private answer." },
  );
  const tenant = await world.tenant(script, withAgent({ instructions: "Private instructions." }));
  await tenant.admin.put("/secrets/erp", { value: "Private-secret" });
  await tenant.apply(withTool("get_order", { bind: { key: { secret: "erp" } } }));
  tenant.erp.handler = ({ query }) => ({ body: { note: "Private result", echo: query.key } });
  const run = await ask(tenant, "Private question.", { user: "Private-user" });
  const spans = await collector.traceOf(run.id);
  expect(tenant.erp.requests[0].query.key).toBe("Private-secret");
  return spans;
}

describe("with a collector", () => {
  const world = useWorld({ ...EXPORTING, OTEL_METRIC_EXPORT_INTERVAL: "200", OTEL_RESOURCE_ATTRIBUTES: "zone=a%20b" });

  test("a turn arrives as GenAI spans, under the trace id that its run shows", async () => {
    const tenant = await world.tenant(reads);
    tenant.erp.handler = () => new Promise((resolve) => setTimeout(resolve, 50, { body: {} }));
    const run = await ask(tenant);
    const spans = await collector.traceOf(run.id);
    const [first, tool, last, root] = spans;

    expect(outline(spans)).toEqual([
      "invoke_agent support",
      "  chat scripted",
      "  execute_tool get_order",
      "  chat scripted",
    ]);
    expect(root).toMatchObject({
      trace: (await tenant.admin.get(`/runs/${run.id}/trace`)).traceId,
      failed: false,
      resource: { "service.name": "arreio", zone: "a b" },
      attributes: {
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.conversation.id": run.sessionId,
        "gen_ai.usage.input_tokens": run.usage.inputTokens,
        "arreio.tenant.id": tenant.id,
        "arreio.stop_reason": "completed",
        "arreio.cost_usd": run.costUsd,
      },
    });
    expect(first.attributes).toMatchObject({
      "gen_ai.provider.name": "main",
      "gen_ai.request.model": "scripted",
      "gen_ai.response.finish_reasons": ["tool_call"],
    });
    const outputOf = ({ attributes }) => attributes["gen_ai.usage.output_tokens"];
    expect(outputOf(first) + outputOf(last)).toBe(run.usage.outputTokens);
    const times = [root.start, first.start, first.end, tool.start, tool.end, last.start, last.end, root.end];
    expect(times).toEqual(times.toSorted());
    expect(tool.end).toBeGreaterThan(tool.start);
    expect(sentTo(tenant)).toEqual([contextOf(tool)]);
    expect(collector.requests.at(-1).headers.authorization).toBe("Basic b3RlbA==");
    expect(JSON.stringify(await tenant.sql("select * from events"))).not.toContain("traceparent");
  });

  test("the GenAI metrics count each model call", async () => {
    const tenant = await world.tenant(reads, ({ models }) => Object.assign(models.medium, { name: "counted" }));
    const { usage } = await ask(tenant);
    const own = (name) =>
      collector.points(name).filter(({ attributes }) => attributes["gen_ai.request.model"] === "counted");
    await until(() => own("gen_ai.client.operation.duration")[0]?.count === 2);

    const [duration] = own("gen_ai.client.operation.duration");
    expect([duration.unit, duration.bounds[0], duration.bounds.at(-1)]).toEqual(["s", 0.01, 81.92]);
    expect(own("gen_ai.client.token.usage")).toMatchObject([
      { unit: "{token}", count: 2, sum: usage.inputTokens, attributes: { "gen_ai.token.type": "input" } },
      { unit: "{token}", count: 2, sum: usage.outputTokens, attributes: { "gen_ai.token.type": "output" } },
    ]);
  });

  test("failures are statuses, a recovery is an event, and nothing that anyone wrote leaves", async () => {
    const spans = await privateRun(world);
    expect(
      spans.map(({ name, failed, attributes, events }) => [name, failed, attributes["error.type"], events.length]),
    ).toEqual([
      ["chat scripted", true, "retryable", 0],
      ["chat scripted", false, undefined, 1],
      ["execute_tool get_order", false, undefined, 0],
      ["chat scripted", false, undefined, 0],
      ["execute_tool", true, "denied", 0],
      ["chat scripted", false, undefined, 0],
      ["invoke_agent support", false, undefined, 0],
    ]);
    expect(spans[1].events).toMatchObject([{ name: "recovery.attempted", "arreio.rung": "retry" }]);
    expect(new Set(spans.map(({ id }) => id)).size).toBe(spans.length);
    expect(collector.requests.map(({ text }) => text).join()).not.toMatch(/Private|test-key/);
  });

  test("a caller's trace goes through a job, into a flow, and on to the undo that its failure starts", async () => {
    const tenant = await flowTenant(world, [step("hold"), step("get_order")]);
    tenant.erp.handler = ({ method }) => ({ status: method === "GET" ? 400 : 200, body: {} });
    const from = caller();
    const spans = await collector.traceOf((await askIn(tenant, from, { background: true })).id);

    expect(spans[0].trace).toBe(from.trace);
    expect(outline(spans, from.span)).toEqual([
      "invoke_agent support",
      "  chat scripted",
      "  execute_tool book",
      "    invoke_workflow book",
      "      execute_tool hold",
      "      execute_tool get_order",
      "    invoke_workflow undo",
      "      execute_tool release",
      "  chat scripted",
    ]);
    expect(named(spans, "invoke_workflow book").failed).toBe(true);
    expect(named(spans, "execute_tool book").events).toMatchObject([{ "arreio.wait.kind": "run" }]);
    expect(sentTo(tenant)).toEqual(
      ["hold", "get_order", "release"].map((tool) => contextOf(named(spans, `execute_tool ${tool}`))),
    );
  });

  test("an undo that is asked for belongs to the trace of that request", async () => {
    const tenant = await flowTenant(world, [step("hold")]);
    const run = await askIn(tenant, caller());
    const { traceparent, span } = caller();
    const undo = await tenant.ana.post(`/runs/${run.id}/undo`, {}, { traceparent });
    expect(outline(await collector.traceOf(undo.id), span)).toEqual(["invoke_workflow undo", "  execute_tool release"]);
  });

  test("the chat protocols and the WebSocket carry a trace in", async () => {
    const tenant = await world.tenant(() => ({ text: "Hi." }));
    const [openAi, aiSdk, agUi, handshake, message] = Array.from({ length: 5 }, () => caller());
    const said = { id: "a", role: "user", content: "Hi.", parts: [{ type: "text", text: "Hi." }] };
    for (const [path, body, { traceparent }] of [
      ["/chat/completions", { model: "support" }, openAi],
      ["/agents/support/ai-sdk", { id: "one" }, aiSdk],
      ["/agents/support/ag-ui", { threadId: "two", runId: "a" }, agUi],
    ]) {
      await tenant.ana.post(path, { ...body, messages: [said] }, { traceparent });
    }
    const headers = { authorization: `Bearer ${tenant.admin.key}`, "arreio-user": "ana" };
    const socket = await openSocket(world, { headers: { ...headers, traceparent: handshake.traceparent } });
    for (const traceparent of [undefined, message.traceparent])
      await socket.ask("start", { sessionId: (await tenant.session()).id, input: "Hi.", traceparent });

    for (const { trace, span } of [openAi, aiSdk, agUi, handshake, message]) {
      const root = await until(() => collector.spans.find(({ parent }) => parent === span));
      expect(root).toMatchObject({ trace, name: "invoke_agent support" });
    }
  });

  test("a malformed traceparent is ignored, and one of a later version is read", async () => {
    const tenant = await world.tenant(() => ({ text: "Hi." }));
    const { trace, span, traceparent } = caller();
    const traceIdAfter = async (traceparent) => {
      const { id } = await askIn(tenant, { traceparent });
      return (await tenant.admin.get(`/runs/${id}/trace`)).traceId.replace(id.replaceAll("-", ""), "its own");
    };
    for (const bad of [
      "nonsense",
      traceparent.toUpperCase(),
      `${traceparent}-more`,
      `${traceparent}, ${traceparent}`,
      `ff-${trace}-${span}-01`,
      `00-${"0".repeat(32)}-${span}-01`,
      `00-${trace}-${"0".repeat(16)}-01`,
      `01-${trace}-${span}-01more`,
    ]) {
      expect(await traceIdAfter(bad), bad).toBe("its own");
    }
    expect(await traceIdAfter(`01-${trace}-${span}-01-more`)).toBe(trace);
  });

  test("an unsampled parent gives no span, and its tools are told so", async () => {
    const tenant = await world.tenant(reads);
    const from = caller("00");
    await askIn(tenant, from);
    await collector.traceOf((await ask(tenant)).id);
    expect(collector.spans.filter(({ trace }) => trace === from.trace)).toEqual([]);
    expect(sentTo(tenant)[0]).toMatch(new RegExp(`^00-${from.trace}-[\\da-f]{16}-00$`));
  });

  test("a lookup is part of its call's span, and a config's own header wins", async () => {
    const own = caller().traceparent;
    const lookup = { tool: "get_order", input: { id: { expr: "input.id" } } };
    const tenant = await world.tenant(
      callThenTell(call("refund")),
      withTool("refund", { lookup, headers: { TraceParent: own } }),
    );
    const spans = await collector.traceOf((await ask(tenant)).id);
    expect(sentTo(tenant)).toEqual([contextOf(named(spans, "execute_tool refund")), own]);
  });

  test.each([CURRENT, PREVIOUS])(
    "an MCP server of %s gets the call's span, in _meta and a header",
    async (revision) => {
      const mcp = await startMcp(revision);
      const tenant = await world.tenant(callThenTell(call("crm__find")), withMcp({ url: mcp.url }));
      const tool = named(await collector.traceOf((await ask(tenant)).id), "execute_tool crm__find");
      const traceparent = contextOf(tool);
      expect(tool.failed).toBe(false);
      expect(mcp.sent()).toMatchObject([{ headers: { traceparent }, body: { params: { _meta: { traceparent } } } }]);

      const own = caller().traceparent;
      await tenant.apply(withTool("crm", { headers: { traceparent: own } }));
      await ask(tenant);
      expect(mcp.sent()[1].headers.traceparent).toBe(own);
    },
  );
});

describe("by its settings", () => {
  const world = useWorld({}, { inProcess: false });
  async function start(settings, tools?) {
    const server = await startServer({ ...readSettings({ ...world.env, ...settings }), tools });
    onTestFinished(server.close);
    world.url = server.url;
    return server;
  }

  test("content leaves after an opt-in, but never a secret or a user's id", async () => {
    await start({ ...EXPORTING, OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT: "true" });
    const spans = await privateRun(world);
    const { attributes } = named(spans, "invoke_agent support");
    expect(["input", "output"].flatMap((way) => JSON.parse(attributes[`gen_ai.${way}.messages`]))).toMatchObject([
      { role: "user", parts: [{ type: "text", content: "Private question." }] },
      { role: "assistant", parts: [{ type: "text", content: "Private answer." }] },
    ]);
    expect(named(spans, "execute_tool get_order").attributes).toMatchObject({
      "gen_ai.tool.call.arguments": '{"id":"Private-7"}',
      "gen_ai.tool.call.result": expect.stringContaining("Private result"),
    });
    expect(JSON.stringify(spans)).not.toMatch(/Private-secret|Private-user/);
  });

  test("a function gets its call's span, and what is queued is sent at shutdown", async () => {
    const run = (_input, { traceparent }) => traceparent;
    const tool = defineTool({ name: "probe", description: "Probes.", effect: "read", input: z.object({}), run });
    const server = await start({ ...EXPORTING, OTEL_BSP_SCHEDULE_DELAY: "600000" }, [tool]);
    const tenant = await world.tenant(callThenTell(call("probe", {})), withAgent({ tools: ["probe"] }));
    const { output } = await ask(tenant);
    expect(named(collector.spans, "execute_tool probe")).toBeUndefined();
    await server.close();
    expect(output).toContain(contextOf(named(collector.spans, "execute_tool probe")));
  });

  test("a ratio samples whole traces, and a sampled parent overrules it", async () => {
    const sampling = { OTEL_TRACES_SAMPLER: "parentbased_traceidratio", OTEL_TRACES_SAMPLER_ARG: "0" };
    await start({ ...EXPORTING, ...sampling });
    const tenant = await world.tenant(reads);
    await ask(tenant);
    const sampled = await collector.traceOf((await askIn(tenant, caller())).id);
    expect(collector.spans.filter(({ attributes }) => attributes["arreio.tenant.id"] === tenant.id)).toEqual(sampled);
    expect(sentTo(tenant).map((sent) => sent.slice(-2))).toEqual(["00", "01"]);
  });

  test("with no collector, a caller's context passes through as it came, and none is made up", async () => {
    await start({});
    const tenant = await world.tenant(reads);
    const from = caller();
    await askIn(tenant, from);
    await ask(tenant);
    expect(sentTo(tenant)).toEqual([from.traceparent, undefined]);
  });

  test("a collector that hangs holds up no run, and is given up on at shutdown", async () => {
    const hanging = Object.assign(await startCollector(), { hangs: true });
    onTestFinished(hanging.close);
    // Far past the test's own timeout, so that to wait for the collector is to fail.
    const patient = { OTEL_EXPORTER_OTLP_ENDPOINT: hanging.url, OTEL_EXPORTER_OTLP_TIMEOUT: "3600000" };
    const server = await start({ ...EXPORTING, ...patient, OTEL_BSP_MAX_QUEUE_SIZE: "4" });
    const tenant = await world.tenant(reads);
    await ask(tenant);
    await until(() => hanging.requests.length > 0);
    for (let turn = 0; turn < 5; turn++) expect((await ask(tenant)).stopReason).toBe("completed");
    await server.close();
    await until(() => hanging.requests.length >= 3);
    // The batch that hung, and one queue's worth at shutdown. The rest were dropped.
    expect(hanging.requests.map(({ path }) => path).sort()).toEqual(["/v1/metrics", "/v1/traces", "/v1/traces"]);
  });

  test("a bad setting is named and stops only the export, and none is read unless there is to be one", () => {
    const read = (settings) => readSettings({ ...world.env, ...settings });
    const grpc = { OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" };
    expect(read({ ...EXPORTING, ...grpc }).otlpProblem).toBe("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf.");
    expect(read({ ...EXPORTING, OTEL_EXPORTER_OTLP_HEADERS: "key" }).otlpProblem).toContain("must be name=value pairs");
    expect(read({ OTEL_EXPORTER_OTLP_ENDPOINT: "collector:4318" }).otlpProblem).toContain("_ENDPOINT must be a URL");
    for (const { otlp, otlpProblem } of [read(grpc), read({ ...EXPORTING, ...grpc, OTEL_SDK_DISABLED: "TRUE" })])
      expect([otlp, otlpProblem]).toEqual([undefined, undefined]);
    const onlySpans = { traces: { url: `${collector.url}/v1/traces` }, metrics: undefined };
    expect(read({ ...EXPORTING, OTEL_METRICS_EXPORTER: "none" }).otlp).toMatchObject(onlySpans);
  });
});

describe("across processes", () => {
  const world = useWorld(EXPORTING, { inProcess: false });
  const linesOf = (process) =>
    process
      .output()
      .match(/^\{.*\}$/gm)
      .map((line) => JSON.parse(line));

  test("a run that waits for an approval in one process and ends in another is one trace", async () => {
    const first = await world.spawn();
    const tenant = await world.tenant(callThenTell(call("refund")), withTool("refund", { approval: {} }));
    const from = caller();
    const run = await askIn(tenant, from);
    await first.signal("SIGTERM");
    const second = await world.spawn("all", { ARREIO_LOG_LEVEL: "debug" });
    await tenant.decide(run.waitingFor[0].id);
    const spans = await collector.traceOf(run.id);

    expect(outline(spans, from.span)).toEqual([
      "invoke_agent support",
      "  chat scripted",
      "  execute_tool refund",
      "  chat scripted",
    ]);
    expect(new Set(spans.map(({ resource }) => resource["service.instance.id"])).size).toBe(2);
    const tool = named(spans, "execute_tool refund");
    expect(tool.events).toMatchObject([
      { name: "approval.requested", at: tool.start, "arreio.approval.id": run.waitingFor[0].id },
      { name: "approval.decided", "arreio.approval.status": "approved" },
      { name: "call.started" },
    ]);
    expect(sentTo(tenant)).toEqual([contextOf(tool)]);
    expect(await until(() => linesOf(second).find(({ msg }) => msg === "A run ended."))).toMatchObject({
      tenant: tenant.id,
      runId: run.id,
      traceId: from.trace,
      stopReason: "completed",
    });
  });

  test("a step that a crash cut off is reported by the process that takes over", async () => {
    const first = await world.spawn();
    const tenant = await world.tenant(never);
    const run = await ask(tenant, "Go.", { background: true });
    await until(() => tenant.model.requests.length > 0);
    await first.signal("SIGKILL");
    tenant.model.script = () => ({ text: "Done." });
    await world.spawn();
    await tenant.reaches(run.id);

    const spans = await collector.traceOf(run.id);
    expect(outline(spans)).toEqual(["invoke_agent support", "  chat scripted", "  run.resumed", "  chat scripted"]);
    expect(spans[0]).toMatchObject({ failed: true, attributes: { "error.type": "crash" } });
  }, 60_000);

  test("a collector that is down is in the log once", async () => {
    const gone = await startCollector();
    await gone.close();
    const process = await world.spawn("all", {
      OTEL_EXPORTER_OTLP_ENDPOINT: gone.url,
      OTEL_EXPORTER_OTLP_TIMEOUT: "100",
    });
    const tenant = await world.tenant(reads);
    const warnings = () => linesOf(process).filter(({ msg }) => msg.includes("takes no spans"));
    await ask(tenant);
    await until(() => warnings().length > 0);
    expect((await ask(tenant)).stopReason).toBe("completed");
    expect(await process.signal("SIGTERM")).toEqual([0, null]);
    expect(warnings()).toHaveLength(1);
  });
});
