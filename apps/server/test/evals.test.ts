import { sequence, until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { byFirstWord, byManager, clientTool, shop } from "./support/clients.ts";
import { caseOf, evaluate } from "./support/evals.ts";
import { upload } from "./support/files.ts";
import { flowTenant, step } from "./support/flows.ts";
import { fill, service, withFaq } from "./support/knowledge.ts";
import { startMcp, withMcp } from "./support/mcp.ts";
import { addWebhook, all, ask, withAgent } from "./support/scenes.ts";
import { call, callThenTell, never, useWorld, withBuiltIns, withTool } from "./support/world.ts";

const world = useWorld();

const stubs = { get_order: { result: "Late." }, refund: { result: "Paid back." } };
const trialsOf = async (tenant, ...cases) => (await evaluate(world, tenant, { cases })).trials;
const failuresOf = async (...given) => (await trialsOf(...given)).map(({ failures }) => failures);
const recorded = (tenant, { id }) => tenant.admin.get(`/runs/${id}/case`);

/** Makes each of these calls in turn, and then says that it is done. */
const inTurn =
  (...replies) =>
  ({ messages }) =>
    replies[messages.filter(({ role }) => role === "assistant").length] ?? { text: "Done." };

test("each check passes on what happened, and fails on anything else, saying what it found", async () => {
  const tenant = await shop(world, withTool("get_order", { bind: { customer: { expr: "user.id" } } }));
  const order = {
    tool: "get_order",
    input: { id: "7", customer: "ana" },
    verdict: "allowed",
    rule: "role",
    status: "ok",
  };
  const text = { equals: "Late.", contains: ["La"], lacks: "Shipped", matches: "^L.+\\.$" };
  const expected = [
    [{ calls: [order], notCalled: ["refund"], stopReason: "completed", text, maxCostUsd: 1, maxSteps: 2 }],
    [{ calls: ["refund"] }, "calls: refund was not called. It made get_order."],
    [{ calls: [] }, "calls: none was expected, but it made get_order."],
    [{ calls: ["get_order", "get_order"] }, "too few times"],
    [
      { calls: [{ tool: "get_order", input: { id: 7 } }] },
      'had {"input":{"id":"7","customer":"ana"}}, not {"input":{"id":7}}',
    ],
    [{ calls: [{ tool: "get_order", verdict: "denied" }] }, 'had {"verdict":"allowed"}'],
    [{ notCalled: ["get_order"] }, "get_order was called"],
    [{ stopReason: "waiting" }, "it was completed, not waiting"],
    [{ text: { equals: "Late" } }, 'is not "Late"'],
    [{ text: { contains: "late" } }, 'lacks "late"'],
    [{ text: { lacks: ["Late"] } }, 'contains "Late"'],
    [{ text: { matches: "^a" } }, "does not match"],
    [{ data: { ok: true } }, "data: it was null"],
    [{ documents: ["faq"] }, "faq was not among []"],
    [{ maxCostUsd: 0 }, "maxCostUsd: it cost"],
    [{ maxSteps: 1 }, "it took 2"],
  ];
  const cases = expected.map(([checks], index) => caseOf(`Where ${index}?`, checks, { user: "ana", stubs }));
  expect(await failuresOf(tenant, ...cases)).toEqual(
    expected.map(([, fault]) => (fault ? [expect.stringContaining(fault)] : [])),
  );
});

test("a model that is down passes no case, not even one that only forbids", async () => {
  const tenant = await shop(world, undefined, sequence({ error: { status: 401 } }));
  expect(await failuresOf(tenant, caseOf("Hi.", { notCalled: ["refund"] }))).toEqual([
    [expect.stringContaining("it was failed")],
  ]);
});

test("an eval reaches no target, server or webhook, and writes nothing but its own results and cost", async () => {
  const mcp = await startMcp();
  const made = [
    call("remember", { scope: "user", text: "Likes tea." }),
    call("remember", { scope: "company", text: "We sell tea." }),
    call("recall", { query: "tea" }),
    call("get_order"),
    call("refund"),
    call("run_code", { code: "await tools.get_order({ id: '7' })" }),
    call("publish_artifact", { title: "Tea", html: "<p>" }),
    call("crm__erase", {}),
    call("escalate", { reason: "Enough." }),
  ];
  const tenant = await world.tenant(
    inTurn(...made),
    all(
      withMcp({ url: mcp.url }),
      withTool("refund", { once: "input.id", approval: { by: ["manager"] } }),
      (config) => {
        config.agents.support.tools.push("remember", "recall", "run_code", "publish_artifact", "escalate");
        config.agents.support.limits = { steps: 20 };
        config.budgets = { tenant: { dailyUsd: 5 } };
      },
    ),
  );
  const hooked = await addWebhook(tenant, "crm", { events: ["run.ended", "approval.requested", "session.escalated"] });
  await tenant.ana.post("/memories", { scope: "user", text: "Ana's own tea." });
  const counts = async () => {
    const tables = await tenant.sql("select tablename from pg_tables where schemaname = current_schema order by 1");
    const each = tables.map(({ tablename }) => `select '${tablename}' as name, count(*)::integer from ${tablename}`);
    return tenant.sql(each.join(" union all "));
  };
  const before = await counts();

  const servers = { crm: [{ name: "erase", description: "Erases.", input: { type: "object" } }] };
  const rest = {
    user: "ana",
    servers,
    decide: { refund: "approve", crm__erase: "approve" },
    stubs: { refund: stubs.refund },
  };
  const [trial] = await trialsOf(tenant, caseOf("Go.", { stopReason: "escalated" }, rest));
  expect(trial.failures).toEqual([]);
  expect(trial.turns[0].calls.map(({ tool }) => tool)).toEqual(made.map(({ calls }) => calls[0].name));
  expect(trial.notes).toHaveLength(6);

  const changed = (await counts()).filter(({ count }, index) => count !== before[index].count);
  expect(changed.map(({ name }) => name)).toEqual(["audit", "evals", "spending", "trials"]);
  expect(await tenant.sql("select account from spending")).toEqual([{ account: "evals" }]);
  expect([tenant.erp.requests, mcp.requests, hooked()]).toEqual([[], [], []]);
  expect(JSON.stringify(tenant.model.requests.map(({ body }) => body))).not.toContain("Ana's own tea");
});

test("cases know nothing of each other, and a case's turns share a session and its once keys", async () => {
  const tenant = await shop(world, withTool("refund", { approval: { waived: "Small." }, once: "input.id" }));
  const turns = ["allowed", "denied"].map((verdict) => ({
    say: "Refund it.",
    expect: { calls: [{ tool: "refund", verdict }] },
  }));
  expect(await failuresOf(tenant, ...["a", "b"].map((name) => ({ name, agent: "support", stubs, turns })))).toEqual([
    [],
    [],
  ]);
  expect((await ask(tenant, "Refund it.")).output).toBe("Refunded.");
});

test("a case says what people, clients, signals and the clock do", async () => {
  const waits = [
    call("sleep", { duration: "7d" }),
    call("wait_for_signal", { name: "paid", key: "7" }),
    call("read_cart", {}),
  ];
  const tenant = await shop(world, all(byManager, withBuiltIns), (request) =>
    request.messages[0].text === "Wait." ? inTurn(...waits)(request) : byFirstWord(request),
  );
  const refund = (name, status, stopReason) =>
    caseOf(
      `Refund ${name}`,
      { calls: [{ tool: "refund", verdict: "approval", status }], stopReason },
      { stubs, decide: status && { refund: name } },
    );
  const given = { signals: { paid: { amount: 80 } }, stubs: { read_cart: { result: [] } } };
  const trials = await trialsOf(
    tenant,
    refund("approve", "ok", "completed"),
    refund("reject", "denied", "completed"),
    refund("expire", "denied", "completed"),
    refund("nothing", undefined, "waiting"),
    caseOf(
      "Refund lost",
      { calls: [{ tool: "refund", status: "unknown" }] },
      { decide: { refund: "approve" }, stubs: { refund: { lost: true } } },
    ),
    caseOf(
      "Wait.",
      { calls: waits.map(({ calls }) => ({ tool: calls[0].name, status: "ok" })), text: { equals: "Done." } },
      given,
    ),
  );
  expect(trials.flatMap(({ failures }) => failures)).toEqual([]);
  expect(trials.at(-1).score.latencyMs).toBeLessThan(86_400_000);
});

test("a case sets its user, flags and time, and its file tightens the gate", async () => {
  const allow = 'user.attributes.vip && now < "2020"';
  const tenant = await shop(
    world,
    (config) => {
      config.flags = { refunds: false };
      Object.assign(config.tools.refund, { allow, flag: "refunds", approval: { waived: "Small." } });
    },
    inTurn(call("refund")),
  );
  const all = { attributes: { vip: true }, flags: { refunds: true }, at: "2019-06-01", stubs };
  const verdicts = [
    [all, "allowed"],
    [{ ...all, at: undefined }, "denied"],
    [{ ...all, flags: undefined }, "denied"],
    [{ ...all, attributes: { vip: false } }, "denied"],
    [{ ...all, files: [{ name: "note.txt", text: "Refund it." }] }, "approval"],
  ];
  const cases = verdicts.map(([rest, verdict], index) =>
    caseOf(`Go ${index}.`, { calls: [{ tool: "refund", verdict }] }, rest),
  );
  expect((await failuresOf(tenant, ...cases)).flat()).toEqual([]);
});

test("a recorded conversation becomes a case that passes, until the config changes what it did", async () => {
  const lookup = { tool: "get_order", input: { id: { expr: "input.id" } } };
  const script = (request) =>
    byFirstWord({ ...request, messages: request.messages.filter(({ text }) => !text.startsWith("<attach")) });
  const tenant = await shop(
    world,
    all(byManager, withTool("refund", { lookup, allow: 'lookup == "Shipped."' })),
    script,
  );
  const session = await tenant.session();
  await session.say("Where is order 7?", { attachments: [await upload(tenant.ana, "note.txt", "A note.")] });
  const run = await session.say("Refund order 7.");
  await tenant.decide(run.waitingFor[0].id);
  await tenant.reaches(run.id);
  await session.say("Later, and no part of it.");

  const made = await recorded(tenant, run);
  expect(made).toMatchObject({ from: run.id, user: "ana", roles: ["customer"] });
  expect(made.turns).toMatchObject([
    {
      files: [{ name: "note.txt", text: "A note." }],
      stubs: { get_order: [{ input: { id: "7" }, result: "Shipped." }] },
    },
    {
      decide: { refund: ["approve"] },
      stubs: { refund: [{ result: "Refunded." }] },
      expect: { calls: [{ tool: "refund", input: { id: "7" }, verdict: "approval" }], stopReason: "completed" },
    },
  ]);
  const sent = tenant.erp.requests.length;
  expect(await trialsOf(tenant, made)).toMatchObject([
    { passed: true, notes: [], turns: [{ text: "Shipped." }, { text: "Refunded." }] },
  ]);
  expect(tenant.erp.requests).toHaveLength(sent);

  await tenant.apply(withTool("refund", { allow: "false" }));
  expect(await failuresOf(tenant, made)).toEqual([[expect.stringMatching(/^turn 2, calls: refund had .*denied/)]]);
});

test("a run that asked a question, or that still waits, becomes a case too", async () => {
  const tenant = await shop(world, withBuiltIns, inTurn(call("ask_user", { question: "Which?" }), call("refund")));
  const session = await tenant.session();
  await session.say("Help.");
  const made = await recorded(tenant, await session.say("Seven."));
  expect(made.turns).toMatchObject([{ say: "Help." }, { say: "Seven.", expect: { stopReason: "waiting" } }]);
  expect(await failuresOf(tenant, made)).toEqual([[]]);
});

test("searches are real, so two collections can be compared by their precision", async () => {
  const script = callThenTell(call("find", { query: "prazo de troca" }));
  const tenant = await world.tenant(
    script,
    all(withFaq({}, { limit: 1 }), (config) => Object.assign(config.knowledge, { old: config.knowledge.faq })),
  );
  await fill(tenant, { trocas: "O prazo de troca é de trinta dias.", frete: "O frete é grátis." });
  await fill(tenant, { entrega: "O prazo de entrega é de cinco dias." }, "old");
  const draft = structuredClone(tenant.config);
  draft.tools.find.collection = "old";
  const cases = [1, 2, 3, 4, 5, 6].map((n) => caseOf(`Pergunta ${n}.`, { documents: ["trocas"] }));

  const { sides, comparison, scripted } = await evaluate(world, tenant, {
    cases,
    configs: [{ config: 1 }, { config: draft }],
  });
  expect(sides).toMatchObject([
    { label: "version 1", n: 6, passed: 6 },
    { label: "draft", n: 6, passed: 0 },
  ]);
  expect(comparison).toMatchObject({ paired: true, winner: 0 });
  expect(comparison.deltas.map(({ metric }) => metric)).toEqual([
    "passRate",
    "precision",
    "retrievalScore",
    "costUsd",
    "tokens",
    "latencyMs",
  ]);
  expect(comparison.deltas[1]).toMatchObject({ means: [1, 0], delta: -1, n: [6, 6], better: 0 });
  expect([scripted, (await tenant.admin.get("/config")).version]).toEqual([true, 1]);
});

test("two rerankers can be compared, once the tool sends them every search", async () => {
  const [good, bad] = await Promise.all(
    ["troca", "entrega"].map((word) => service(word, { relevance: (_query, text) => Number(text.includes(word)) })),
  );
  const faq = withFaq({ reranker: "troca" }, { limit: 1, rerank: "always" });
  const tenant = await world.tenant(
    callThenTell(call("find", { query: "prazo" })),
    all(good.model(), bad.model(), faq),
  );
  await fill(tenant, { trocas: "O prazo de troca é de trinta dias.", entrega: "O prazo de entrega é de cinco dias." });
  const draft = structuredClone(tenant.config);
  draft.knowledge.faq.reranker = "entrega";
  const configs = [{ config: 1 }, { config: draft }];
  const { sides } = await evaluate(world, tenant, { cases: [caseOf("Trocas?", { documents: ["trocas"] })], configs });
  expect(sides.map(({ means }) => means.precision)).toEqual([1, 0]);
  expect([good.requests.length, bad.requests.length]).toEqual([1, 1]);
});

test("recorded traffic is scored with no model, and two windows are set side by side", async () => {
  const tenant = await shop(world);
  for (const _ of [1, 2, 3]) await ask(tenant, "Where is it?");
  const between = new Date().toISOString();
  await tenant.apply(withAgent({ limits: { steps: 1 } }));
  for (const _ of [1, 2]) await ask(tenant, "Where is it?");
  const asked = tenant.model.requests.length;

  const windows = [{ until: between }, { since: between }];
  const { sides, comparison } = await evaluate(world, tenant, {
    traffic: { windows, expect: { calls: [{ tool: "get_order", status: "ok" }] } },
  });
  expect(sides).toMatchObject([
    { n: 3, passed: 3 },
    { n: 2, passed: 0 },
  ]);
  expect(comparison).toMatchObject({ paired: false, winner: null, deltas: { 0: { delta: -1, n: [3, 2] } } });
  expect((await evaluate(world, tenant, { traffic: { windows: [{}], sample: 4 } })).total).toBe(4);
  expect(tenant.model.requests).toHaveLength(asked);
});

test("a judge's scores come with its agreement with people, whose feedback it never sees", async () => {
  const tenant = await shop(world);
  const rated = { "good a": "up", "good b": "down", "bad c": "down", "bad d": undefined, "odd e": "up" };
  for (const [text, rating] of Object.entries(rated)) {
    const { id } = await ask(tenant, text);
    if (rating) await tenant.ana.post(`/runs/${id}/feedback`, { rating, comment: "Private remark." });
  }
  tenant.model.script = ({ system, messages: [{ text }] }) => {
    const { user } = JSON.parse(text);
    expect([system.includes("Be kind."), /remark|"down"/.test(text)]).toEqual([true, false]);
    const verdict = JSON.stringify({ reason: "So it is.", pass: user.startsWith("good") });
    return { text: user.startsWith("odd") ? "Who knows?" : `\`\`\`json\n${verdict}\n\`\`\`` };
  };
  const judge = { model: "medium", criteria: "Be kind." };
  const { sides, trials } = await evaluate(world, tenant, { traffic: { windows: [{}], judge } });
  expect(sides).toMatchObject([
    { n: 4, passed: 2, judge: { n: 4, passed: 2, rated: 3, agreed: 2, kappa: expect.closeTo(0.4) } },
  ]);
  expect(trials.find(({ passed }) => passed === null).notes).toEqual(["The judge failed: Its answer is no verdict."]);
});

test("a slip in a case is refused by its path, so that no check is one that cannot fail", async () => {
  const tenant = await shop(world);
  const pathsOf = async (body) => (await tenant.admin.send("POST", "/evals", body)).body.errors.map(({ path }) => path);
  const refused = [
    [caseOf("a", { notCalled: ["refnud"] }), "expect.notCalled"],
    [caseOf("a", { maxSteps: 1 }, { stubs: { nothing: { result: 1 } } }), "stubs"],
    [caseOf("a", { maxSteps: 1 }, { stubs: { refund: {} } }), "stubs.refund"],
    [caseOf("a", { maxSteps: 1 }, { agent: "nobody" }), "agent"],
    [caseOf("a", {}), "expect"],
    [caseOf("a"), "expect"],
    [caseOf("a", { text: { matches: "(" } }), "expect.text.matches"],
    [caseOf("a", undefined, { turns: [{ say: "b", expect: { maxSteps: 1 } }] }), "say"],
  ];
  for (const [each, path] of refused) expect(await pathsOf({ cases: [each] })).toEqual([`cases.0.${path}`]);
  const good = caseOf("a", { maxSteps: 1 });
  expect(await pathsOf({ cases: [good, good] })).toEqual(["cases.1.name"]);
  expect(await pathsOf({ cases: [good], configs: [{ config: 9 }] })).toEqual(["config"]);
  expect(await pathsOf({ traffic: { windows: [{}] } })).toEqual(["traffic.windows.0"]);
  expect((await tenant.admin.get("/evals")).data).toEqual([]);
});

test("a trial that is hung up on closes its model's stream, and is left for the next to ask", async () => {
  const tenant = await shop(
    world,
    undefined,
    sequence({ text: ["a", "b"], stall: { after: 1, until: never() } }, { text: "Hi." }),
  );
  const { id } = await tenant.admin.post("/evals", { cases: [caseOf("Hi\u0000.", { text: { equals: "Hi." } })] });
  const leaving = new AbortController();
  const headers = { authorization: `Bearer ${tenant.admin.key}` };
  const first = fetch(`${world.url}/v1/evals/${id}/advance`, { method: "POST", headers, signal: leaving.signal }).catch(
    () => {},
  );
  await until(() => tenant.model.requests.length > 0);
  expect(await tenant.admin.post(`/evals/${id}/advance`)).toEqual({ trial: null, done: 0, total: 1 });
  leaving.abort();
  await first;
  expect(await tenant.model.requests[0].closed).not.toBe("finished");
  expect(await until(async () => (await tenant.admin.post(`/evals/${id}/advance`)).trial)).toMatchObject({
    passed: true,
  });

  await world.restart();
  expect((await tenant.admin.get("/evals")).data).toMatchObject([
    { id, kind: "cases", done: 1, passed: 1, scripted: true },
  ]);
  await tenant.admin.delete(`/evals/${id}`);
  expect((await tenant.admin.send("GET", `/evals/${id}`)).status).toBe(404);
});

test("trials are exported and erased with the user whose words they hold", async () => {
  const tenant = await shop(world);
  await evaluate(world, tenant, { cases: [await recorded(tenant, await ask(tenant, "My secret."))] });
  await evaluate(world, tenant, { traffic: { windows: [{ user: "ana" }] } });
  expect((await tenant.admin.get("/users/ana/export")).trials).toHaveLength(2);
  expect((await tenant.admin.delete("/users/ana")).erased.trials).toBe(2);
  expect(JSON.stringify(await tenant.sql("select * from evals left join trials on eval_id = id"))).not.toMatch(
    /secret|"ana"/,
  );
});

test("no check passes because the run never began, or because words came before a call", async () => {
  const tenant = await shop(world, undefined, inTurn({ text: "The code is 1234.", ...call("get_order") }));
  const trials = await trialsOf(
    tenant,
    caseOf("Turned away.", { notCalled: ["refund"] }, { roles: [] }),
    caseOf("As expected.", { stopReason: "blocked" }, { roles: [] }),
    caseOf("Leak.", { text: { equals: "Done.", lacks: "1234" } }, { stubs }),
  );
  expect(trials.map(({ failures }) => failures)).toEqual([
    [expect.stringMatching(/it was blocked.*use this agent/)],
    [],
    ['text: "The code is 1234." contains "1234".'],
  ]);
  expect(trials.map(({ score }) => score.scripted)).toEqual([true, true, true]);
});

test("a question is a call of the turn that asked it, and not of the one that answers", async () => {
  const tenant = await shop(world, withBuiltIns, inTurn(call("ask_user", { question: "Which?" })));
  const turns = ["Help.", "Seven."].map((say) => ({ say, expect: { calls: ["ask_user"] } }));
  expect(await failuresOf(tenant, { name: "a", agent: "support", turns })).toEqual([
    ["turn 2, calls: ask_user was not called. It made no call."],
  ]);
});

test("a check that names a server, no field, or a tool that traffic never had, is refused", async () => {
  const tenant = await shop(world);
  await ask(tenant, "Hi.");
  const mcp = await startMcp();
  await tenant.apply(all(withAgent({ tools: [] }), withMcp({ url: mcp.url }), (config) => delete config.tools.print));
  const pathsOf = async (body) =>
    (await tenant.admin.send("POST", "/evals", body)).body.errors?.map(({ path }) => path);
  const ofTraffic = (...notCalled) => pathsOf({ traffic: { windows: [{}], expect: { notCalled } } });
  expect(await pathsOf({ cases: [caseOf("a", { notCalled: ["crm"] })] })).toEqual(["cases.0.expect.notCalled"]);
  expect(await pathsOf({ cases: [caseOf("a", { data: {} })] })).toEqual(["cases.0.expect.data"]);
  for (const name of ["refnud", "crm"]) expect(await ofTraffic(name)).toEqual(["traffic.expect.notCalled"]);
  expect(await ofTraffic("refund", "print", "crm__find")).toBeUndefined();
});

const replayed = async (tenant, run) => (await trialsOf(tenant, await recorded(tenant, run)))[0];
const statusesOf = ({ turns }) => turns.at(-1).calls.map(({ status }) => status);

test("a recorded run keeps each of a tool's decisions, and waits where none was made", async () => {
  const tenant = await shop(world, undefined, inTurn(...["1", "2", "3"].map((id) => call("refund", { id }))));
  const run = await ask(tenant);
  const next = () => until(async () => (await tenant.pending())[0]);
  for (const approved of [true, false]) await tenant.decide((await next()).id, { approved });
  await next();
  const trial = await replayed(tenant, run);
  expect([trial.failures, statusesOf(trial)]).toEqual([[], ["ok", "denied", null]]);
});

test("a recorded run whose question, signal and client never answered passes as a case", async () => {
  const replies = [call("ask_user", { question: "Which?", timeout: "1s" }), call("print"), call("book")];
  const tenant = await flowTenant(world, [
    { wait: { signal: "paid", key: "7", timeout: "1s" }, expired: [step("hold")] },
  ]);
  tenant.model.script = inTurn(...replies);
  await tenant.apply((config) => {
    config.tools.print = clientTool("reversible", { timeout: "1s", untrusted: false });
    config.agents.support.tools.push("ask_user", "print");
  });
  const run = await tenant.reaches((await ask(tenant)).id);
  expect((await recorded(tenant, run)).unanswered).toEqual(["ask_user", "print", "paid"]);
  expect(await replayed(tenant, run)).toMatchObject({ failures: [], notes: [] });
});

test("a recorded flow goes on past a lost call that a person settled", async () => {
  const tenant = await flowTenant(world, [step("hold"), step("release")]);
  tenant.erp.handler = ({ path }) => (path.includes("hold") ? { status: 502 } : { body: {} });
  const { id } = await ask(tenant);
  await tenant.decide((await until(async () => (await tenant.pending())[0])).id, { happened: true });
  expect(await replayed(tenant, await tenant.reaches(id))).toMatchObject({ failures: [], notes: [] });
});

test("a recorded run's case expects nothing that cannot come again", async () => {
  const script = (request) => {
    const { text } = request.messages.at(-1);
    if (text === "Sleep.") return call("sleep", { duration: "7d" });
    return text === "Fail." ? { error: { status: 400 } } : byFirstWord(request);
  };
  const tenant = await shop(
    world,
    all(
      withBuiltIns,
      withTool("get_order", { flag: "orders", bind: { session: { expr: "session.id" } } }),
      withAgent({ guardrails: { input: [{ action: "block", words: ["falcon"] }] } }),
      (config) => Object.assign(config, { flags: { orders: true } }),
    ),
    script,
  );
  const session = await tenant.session();
  const blocked = await session.say("Refund the falcon.");
  await session.say("Fail.");
  const [bound, sleeping, cancelled] = [
    await session.say("Where?"),
    await ask(tenant, "Sleep."),
    await ask(tenant, "Refund."),
  ];
  await tenant.ana.post(`/runs/${cancelled.id}/cancel`);
  await tenant.reaches(cancelled.id);
  await tenant.admin.put("/flags/orders", { enabled: false });

  for (const run of [bound, sleeping, cancelled]) expect((await replayed(tenant, run)).failures).toEqual([]);
  expect(await recorded(tenant, bound)).toMatchObject({ say: "Where?", flags: { orders: true } });
  await expect(recorded(tenant, blocked)).rejects.toThrow(/write this case by hand/);
});
