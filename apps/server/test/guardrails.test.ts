import { sequence, until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { streamedTexts } from "./support/api.ts";
import { addWebhook, all, ask, configProblems, eventsOf, withAgent } from "./support/scenes.ts";
import {
  call,
  callThenTell,
  deferred,
  PROVIDER_TYPES,
  useProvider,
  useWorld,
  withBuiltIns,
  withTool,
} from "./support/world.ts";

const world = useWorld();

const CPF = "529.982.247-25";
const RULES = [
  { action: "block", name: "codename", words: ["project falcon"] },
  { action: "redact", detect: ["cpf", "email"] },
];
const guarded = (guardrails) => withAgent({ guardrails });
const alerts = async (tenant, runId) =>
  (await eventsOf(tenant, runId, "alert.raised")).map(({ kind, rule }) => `${kind}: ${rule}`);
const deltas = (events) => events.flatMap(({ type, text }) => (type.endsWith(".delta") ? text : [])).join("");

/** All that the session's user can read of it afterwards. */
async function readable({ ana }, { id }) {
  const paths = ["events?limit=500", "messages", "runs"].map((part) => `/sessions/${id}/${part}`);
  return JSON.stringify(await Promise.all(paths.map((path) => ana.get(path))));
}
const journal = async (tenant) => JSON.stringify(await tenant.sql("select body from events"));

describe("input rules", () => {
  test("mask a message before it is stored or sent, also when it answers a question", async () => {
    const tenant = await world.tenant(
      callThenTell(call("ask_user", { question: "Your e-mail?" })),
      all(withBuiltIns, guarded({ input: RULES })),
    );
    const session = await tenant.session();
    await session.say(`My CPF is ${CPF}.`);
    expect((await session.say("It is ana@example.com")).output).toBe("It is [email]");
    expect(tenant.model.requests[0].messages).toEqual([{ role: "user", text: "My CPF is [cpf]." }]);
    // Ids and hashes may hold `529` too.
    expect(await journal(tenant)).not.toMatch(/\b529\b|529\.?982|example\.com/);
  });

  test("block a message, which reaches no model then or later and disturbs no other run", async () => {
    const gate = deferred();
    const tenant = await world.tenant(
      sequence({ text: "Done.", stall: { after: 0, until: gate.promise } }),
      all(guarded({ input: RULES }), withAgent({ notices: { blocked: "Não posso ajudar." } })),
    );
    const session = await tenant.session();
    const first = await session.stream("Go.");
    for (const whenBusy of ["steer", "interrupt"]) {
      const run = await session.say("Tell me of PROJECT\u200b  Fálcon, please.", { whenBusy });
      expect(run).toMatchObject({
        stopReason: "blocked",
        output: "Não posso ajudar.",
        problem: { code: "input_blocked" },
      });
      expect(await alerts(tenant, run.id)).toEqual(["input: codename"]);
    }
    gate.resolve();
    expect((await first.done).at(-1)).toMatchObject({ stopReason: "completed" });

    await session.say("Next.");
    expect(tenant.model.requests.at(-1).messages.map(({ text }) => text)).toEqual(["Go.", "Done.", "Next."]);
    expect(await session.messages()).toContainEqual(["user", "Tell me of [codename], please."]);
    expect(await journal(tenant)).not.toMatch(/lcon/i);
  });
});

describe("output rules", () => {
  describe.each(PROVIDER_TYPES)("on %s", (type) => {
    const speaking = (reply) => world.tenant(sequence(reply), all(useProvider(type), guarded({ output: RULES })));

    test("mask a match that spans chunks, and hide reasoning, live and afterwards", async () => {
      const tenant = await speaking({ reasoning: `It is ${CPF}.`, text: [...`Yours: ${CPF}, ok?`], chunkDelayMs: 2 });
      const session = await tenant.session();
      const events = await (await session.stream("My CPF?")).done;
      expect(deltas(events)).toBe("Yours: [cpf], ok?");
      expect(events.at(-1)).toMatchObject({ stopReason: "completed", output: "Yours: [cpf], ok?" });
      expect(await readable(tenant, session)).not.toContain("529.");
      expect((await session.say("Again?")).stopReason).toBe("completed");
    });

    test("block one that spans chunks: nothing of it is shown or stored, and the stream is closed", async () => {
      const text = ["We call ", "it Proj", "ect Fal", "con, and", " more."];
      const tenant = await speaking({ reasoning: "Project Falcon.", text, chunkDelayMs: 10, stall: { after: 5 } });
      const { runId, done } = await (await tenant.session()).stream("Its name?");
      const events = await done;
      expect("We call it ".startsWith(deltas(events))).toBe(true);
      expect(events.slice(-2)).toMatchObject([
        { type: "text.reset" },
        { stopReason: "blocked", output: "I cannot help with that request.", problem: { code: "output_blocked" } },
      ]);
      expect(await tenant.model.requests[0].closed).toBe("aborted");
      expect(tenant.model.requests).toHaveLength(1);
      expect(await alerts(tenant, runId)).toEqual(["output: codename"]);
      expect(await journal(tenant)).not.toMatch(/Proj/);
    });
  });

  test("block a match at the very end, and then none of the reply's calls is made", async () => {
    const tenant = await world.tenant(
      sequence({ text: "Project Falcon", ...call("refund") }),
      guarded({ output: RULES }),
    );
    const events = await (await (await tenant.session()).stream("Go.")).done;
    expect([deltas(events), events.at(-1).stopReason]).toEqual(["", "blocked"]);
    expect(tenant.erp.requests).toEqual([]);
  });

  test.each([
    ["the arguments of a tool that shows them", "refund", { show: true }, "blocked"],
    ["arguments that the user must confirm", "refund", { approval: { by: ["requester"] } }, "blocked"],
    ["the name of an invented tool", "Project Falcon", {}, "blocked"],
    ["no arguments that the user never sees", "refund", {}, "completed"],
  ])("block %s", async (_, name, settings, stopReason) => {
    const tenant = await world.tenant(
      sequence(call(name, { id: "7", note: "For\nProject Falcon" }), { text: "Done." }),
      all(withTool("refund", settings), guarded({ output: RULES })),
    );
    const session = await tenant.session();
    expect((await session.say("Go.")).stopReason).toBe(stopReason);
    expect(await readable(tenant, session)).not.toContain("Falcon");
    expect(tenant.posts()).toHaveLength(stopReason === "blocked" ? 0 : 1);
  });

  test("keep what is held back from a reader who joins late, and from a cancelled run's output", async () => {
    const tenant = await world.tenant(
      sequence({ text: [`${CPF} is Project Fal`, "con."], stall: { after: 1 } }),
      guarded({ output: RULES }),
    );
    const session = await tenant.session();
    const { runId, events } = await session.stream("Go.");
    await until(() => deltas(events));
    const late = await tenant.ana.stream(`/runs/${runId}/events`);
    await until(() => deltas(late.events));
    expect((await tenant.ana.post(`/runs/${runId}/cancel`)).output).toBe("[cpf] is ");
    expect(streamedTexts(await late.done)).toEqual(["[cpf] is "]);
    expect(await readable(tenant, session)).not.toMatch(/529\.|Project/);
  });

  test("take only the blocked turns out of the conversation, however many come in a row", async () => {
    const tenant = await world.tenant(
      ({ messages }) => ({ text: messages.at(-1).text === "Its name?" ? "Project Falcon." : "Noted." }),
      guarded({ output: RULES }),
    );
    const session = await tenant.session();
    await session.say("I am Ana.");
    for (let turn = 0; turn < 3; turn++) expect((await session.say("Its name?")).stopReason).toBe("blocked");
    await session.say("Who am I?");
    const said = tenant.model.requests.at(-1).messages.map(({ text }) => text);
    expect(said.filter((text) => !text.includes("was removed"))).toEqual(["I am Ana.", "Noted.", "Who am I?"]);
  });

  test("hold for a webhook and for a fork's messages", async () => {
    const tenant = await world.tenant(sequence({ text: `It is ${CPF}.` }), guarded({ output: RULES }));
    const posted = await addWebhook(tenant, "backend");
    const run = await ask(tenant);
    expect(await until(() => posted()[0])).toMatchObject({ data: { output: "It is [cpf]." } });
    const fork = await tenant.ana.post(`/sessions/${run.sessionId}/fork`, { afterRun: run.id });
    const shown = await readable(tenant, fork);
    expect(shown).toContain("It is [cpf].");
    expect(shown).not.toContain("529.");
  });

  test("hold at once for a run that began before them, and those that it began with stay", async () => {
    const tenant = await world.tenant(
      sequence(call("ask_user", { question: "Which?" }), { text: `${CPF} of ana@example.com` }),
      all(withBuiltIns, guarded({ output: [{ action: "redact", detect: ["email"] }] })),
    );
    const session = await tenant.session();
    await session.say("Go.");
    await tenant.apply(guarded({ output: [{ action: "redact", detect: ["cpf"] }] }));
    expect((await session.say("Mine.")).output).toBe("[cpf] of [email]");
  });

  test("hold for a question to the user", async () => {
    const asking = (question) => sequence(call("ask_user", { question }));
    const tenant = await world.tenant(asking(`Is it ${CPF}?`), all(withBuiltIns, guarded({ output: RULES })));
    const masked = await tenant.session();
    expect((await masked.say("Go.")).output).toBe("Is it [cpf]?");
    expect(await readable(tenant, masked)).not.toContain("529.");

    tenant.model.script = asking("Do you mean Project Falcon?");
    const blocked = await tenant.session();
    const run = await blocked.say("Go.");
    expect(run).toMatchObject({ stopReason: "blocked", problem: { code: "output_blocked" } });
    expect(await alerts(tenant, run.id)).toEqual(["output: codename"]);
    expect(await readable(tenant, blocked)).not.toContain("Falcon");
  });
});

describe("a tenant's pattern", () => {
  test("that would backtrack for years is read in one pass, and one that is too much work blocks", async () => {
    const input = `${"a".repeat(30_000)}!`;
    const tenant = await world.tenant(undefined, guarded({ input: [{ action: "block", pattern: "^(a+)+$" }] }));
    expect((await ask(tenant, input)).stopReason).toBe("completed");

    await tenant.apply(guarded({ input: [{ action: "redact", pattern: "[a-z]{1,400}#" }] }));
    const run = await ask(tenant, input);
    expect(run.stopReason).toBe("blocked");
    expect(await alerts(tenant, run.id)).toEqual(["input: work limit"]);
  });

  test("that is too much work for a large result fails its check", async () => {
    const check = { schema: { type: "string", not: { pattern: "a[ab]{1000}[cd]" } } };
    const tenant = await world.tenant(callThenTell(call("get_order")), withTool("get_order", { check }));
    tenant.erp.handler = () => ({ body: "a".repeat(100_000) });
    expect((await ask(tenant)).output).toContain("could not be checked: its patterns take too much work");
  });

  test("that is slow to compile is refused wherever it stands", async () => {
    const tenant = await world.tenant();
    const pattern = "(?i)[\\x{1}-\\x{10ffff}]";
    const schema = { type: "object", properties: { id: { type: "string", pattern } } };
    for (const [change, path] of [
      [guarded({ output: [{ action: "block", pattern }] }), "agents.support.guardrails.output.0.pattern"],
      [withAgent({ answer: { schema } }), "agents.support.answer.schema"],
      [withTool("get_order", { check: { schema } }), "tools.get_order.check.schema"],
      [withTool("get_order", { input: schema }), "tools.get_order.input"],
    ]) {
      const [problem] = await configProblems(tenant, change);
      expect(problem).toMatch(/wide/);
      expect(problem).toContain(path);
    }
  });
});

describe("a tool's check", () => {
  const schema = { type: "object", properties: { total: { type: "number" } }, required: ["total"] };

  test.each([
    [{ schema }, "total must be number."],
    [{ schema, hint: "Use search." }, "total must be number. Use search."],
    [{ condition: "result.owner == user.id && result.id == input.id" }, "It must meet this condition: result.owner"],
    [{ condition: "result.absent > 0 || result.owner == 'ana'", hint: "Not theirs." }, "Not theirs."],
  ])("%j sends the model its failure in place of the result", async (check, problem) => {
    const tenant = await world.tenant(callThenTell(call("get_order")), withTool("get_order", { check, show: true }));
    tenant.erp.handler = () => ({ body: { id: "7", owner: "ana", total: 5 } });
    expect((await ask(tenant)).output).toBe('{"id":"7","owner":"ana","total":5}');

    tenant.erp.handler = () => ({ body: { id: "7", owner: "Beatriz", total: "5" } });
    const session = await tenant.session();
    const run = await session.say("Go.");
    expect(run.output).toContain(`Error: the result failed a check: ${problem}`);
    expect(await readable(tenant, session)).not.toContain("Beatriz");
    expect(await eventsOf(tenant, run.id, "tool.finished")).toMatchObject([
      { status: "error", result: { owner: "Beatriz" }, failedCheck: expect.stringContaining(problem) },
    ]);
    expect(tenant.erp.requests).toHaveLength(2);
  });

  test("leaves an effect as one that happened, and that holds its once key", async () => {
    const tenant = await world.tenant(
      callThenTell(call("refund")),
      withTool("refund", { check: { schema }, once: "input.id" }),
    );
    const run = await ask(tenant);
    expect(run.output).toContain("The call went through, but its result failed a check");
    expect(await tenant.calls(run.id)).toEqual([["refund", "ok"]]);
    expect((await ask(tenant)).output).toContain("already done");
  });
});

describe("an answer's checks", () => {
  const schema = { type: "object", properties: { total: { type: "number" } }, required: ["total"] };
  const texts = (...replies) => sequence(...replies.map((text) => ({ text })));
  const lastSaid = ({ model }) => model.requests.map(({ messages }) => messages.at(-1).text);

  test("send back what does not fit the schema, and give what does as data", async () => {
    const tenant = await world.tenant(
      texts("Five.", '{"total":"5"}', '```json\n{"total":5,"note":"\\u0000"}\n```'),
      withAgent({ answer: { schema } }),
    );
    const session = await tenant.session();
    const { runId, done } = await session.stream("Total?");
    const events = await done;
    const data = { total: 5, note: "\0" };
    expect(events.at(-1)).toMatchObject({ stopReason: "completed", data });
    expect((await tenant.ana.get(`/runs/${runId}`)).data).toEqual(data);
    expect(events.filter(({ type }) => type === "answer.rejected").map(({ failedCheck }) => failedCheck)).toEqual([
      undefined,
      undefined,
    ]);
    expect(tenant.model.requests[0].system).toContain(JSON.stringify(schema));
    expect(lastSaid(tenant).slice(1)).toEqual([
      expect.stringContaining("not valid JSON"),
      expect.stringContaining("total must be number"),
    ]);
    expect(await session.messages()).toHaveLength(2);
  });

  test.each([
    [{ retries: 0 }, {}, 1],
    [{}, {}, 3],
    [{ retries: 5 }, { steps: 2 }, 2],
  ])(
    "with %j and the limits %j, give up after %i answers and show none as the output",
    async (answer, limits, count) => {
      const tenant = await world.tenant(texts("Five."), withAgent({ answer: { schema, ...answer }, limits }));
      const run = await ask(tenant);
      expect(run).toMatchObject({ stopReason: "failed", problem: { code: "answer_rejected" } });
      expect(run).not.toHaveProperty("data");
      expect(run.output).not.toContain("Five");
      expect(tenant.model.requests).toHaveLength(count);
    },
  );

  test("give the model their hint when they have only a schema", async () => {
    const tenant = await world.tenant(
      texts("Five.", '{"total":5}'),
      withAgent({ answer: { schema, hint: "Use 0 if there is none." } }),
    );
    await ask(tenant);
    expect(lastSaid(tenant)[1]).toMatch(/not valid JSON.*Use 0 if there is none/);
  });

  test("can require that a call was really made", async () => {
    const success = "calls.exists(c, c.tool == 'refund' && c.status == 'ok') && output.contains('efunded')";
    const tenant = await world.tenant(
      sequence({ text: "Refunded." }, call("refund"), { text: "Now refunded." }),
      withAgent({ answer: { success, hint: "Call refund first." } }),
    );
    const run = await ask(tenant);
    expect(run).toMatchObject({ stopReason: "completed", output: "Now refunded." });
    expect(lastSaid(tenant)[1]).toContain("Call refund first.");
    expect(await eventsOf(tenant, run.id, "answer.rejected")).toMatchObject([{ failedCheck: "Call refund first." }]);
  });

  test("see the answer after its masks, which read JSON's escapes as data will", async () => {
    const tenant = await world.tenant(
      texts(`{"total":5,"cpf":"${CPF}"}`),
      all(withAgent({ answer: { schema } }), guarded({ output: RULES })),
    );
    expect((await ask(tenant)).data).toEqual({ total: 5, cpf: "[cpf]" });

    tenant.model.script = texts(JSON.stringify({ total: 5, note: "CPF:\n52998224725\nana@example.com" }));
    expect((await ask(tenant)).data).toEqual({ total: 5, note: "CPF:\n[cpf]\n[email]" });
    tenant.model.script = texts([...'{"total":5,"note":"Name:\\nProject F\\u00e1lcon"}']);
    expect((await ask(tenant)).problem).toMatchObject({ code: "output_blocked" });
  });
});

test("a rule or a check that cannot work is refused, with its place and its cause", async () => {
  const tenant = await world.tenant();
  const rule = (rule) => guarded({ input: [{ action: "block", ...rule }] });
  for (const [change, problem] of [
    [rule({}), /input.0: must have exactly one of words, pattern and detect/],
    [rule({ pattern: "(?<=a)b" }), /input.0.pattern: is not valid RE2/],
    [rule({ pattern: "a*" }), /pattern: can match the empty string/],
    [rule({ detect: ["ssn"] }), /detect.0: .*cpf/],
    [withAgent({ answer: {} }), /answer: must have a schema or a success condition/],
    [withAgent({ answer: { schema: { typ: "object" } } }), /answer.schema: is not a usable JSON Schema: .*typ/],
    [withAgent({ answer: { success: "result.ok" } }), /answer.success: reads "result"/],
    [withTool("get_order", { check: { hint: "No." } }), /check: must have a schema or a condition/],
    [withTool("get_order", { check: { condition: "output == 1" } }), /check.condition: reads "output"/],
  ]) {
    expect(await configProblems(tenant, change)).toEqual([expect.stringMatching(problem)]);
  }
});

test("facts that fail their read's check let no effect through, and settle no lost one", async () => {
  const read = { tool: "get_order", input: { id: { expr: "input.id" } } };
  const tenant = await world.tenant(
    callThenTell(call("refund")),
    withTool("get_order", { check: { condition: "result.fresh" } }),
  );
  tenant.erp.handler = ({ method }) =>
    method === "GET" ? { body: { fresh: false, paid: true } } : new Promise(() => {});

  await tenant.apply(withTool("refund", { lookup: read, allow: "lookup.paid" }));
  expect(await tenant.calls((await ask(tenant)).id)).toEqual([["refund", "error"]]);
  expect(tenant.posts()).toEqual([]);

  const reconcile = { ...read, after: "1ms", happened: "result.paid" };
  await tenant.apply(withTool("refund", { lookup: undefined, allow: undefined, timeout: "100ms", reconcile }));
  expect(await tenant.calls((await ask(tenant)).id)).toEqual([["refund", "unknown"]]);
});
