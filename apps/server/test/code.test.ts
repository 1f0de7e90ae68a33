import { sandbox } from "@arreio/sandbox";
import { until } from "@arreio/testkit";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { download, withCodeTool, workshop } from "./support/code.ts";
import { tenantTablesWith } from "./support/dump.ts";
import { upload } from "./support/files.ts";
import { configProblems, eventsOf, withAgent } from "./support/scenes.ts";
import { httpTool, never, useWorld, withTool } from "./support/world.ts";

const world = useWorld({ ARREIO_CODE_WORKSPACE_MB: "1", ARREIO_CODE_WORKERS: "1" });

const LIST = "fs.readdirSync('.')";
const CARD = "4111 1111 1111 1111";
const NOT_KEPT = ["No change to any file was kept."];

const withRead = (name, keys) => (config) => {
  config.tools[name] = httpTool("read", "GET", `/${name}/{id}`, keys);
  config.agents.support.tools.push(name);
};

describe("run_code", () => {
  test("needs no config, and gives the model what the code printed and came to", async () => {
    const t = await workshop(world);
    const { runId, ...result } = await t.run("console.log('ação\\0'); ({ total: 19 * 21, odd: '\\0\\ud800' })");
    expect(result).toMatchObject({ status: "ok", output: expect.stringMatching(/^ação/), value: { total: 399 } });
    expect((await t.reaches(runId)).output).toContain("399");
  });

  test("code that keeps failing is the model's to correct, and keeps its files", async () => {
    const t = await workshop(world);
    const session = await t.session();
    for (let round = 0; round < 8; round++) {
      expect(await t.run("fs.appendFileSync('tries', 'x');\nnope()", { session })).toMatchObject({
        status: "error",
        error: expect.stringMatching(/nope.*\(line 2\)/),
      });
    }
    expect((await t.run("fs.readFileSync('tries', 'utf8')", { session })).value).toBe("xxxxxxxx");
    expect(await t.pending()).toEqual([]);
  });

  test("a cancelled run stops its code, which changes nothing and frees its worker", async () => {
    const t = await workshop(world, withCodeTool({ limits: { time: "5m" } }));
    const session = await t.session();
    const code = "fs.writeFileSync('a', '1'); tools.get_order({ id: '7' }); for (;;);";
    const { id } = await t.start(session, "run_code", { code }, { background: true });
    await until(() => t.erp.requests.length);
    await t.ana.post(`/runs/${id}/cancel`, {});
    expect((await t.reaches(id)).stopReason).toBe("cancelled");
    expect((await t.run(LIST, { session })).value).toEqual([]);
  });
});

describe("a workspace", () => {
  test("outlasts a restart, and no other session, fork or tenant sees it", async () => {
    const [t, other] = [await workshop(world), await workshop(world)];
    const session = await t.session();
    const bytes = "new Uint8Array(256).map((_, at) => at)";
    await t.run(`fs.writeFileSync('data/all.bin', ${bytes}); fs.writeFileSync('gone', '')`, { session });
    const { runId } = await t.run("fs.rmSync('gone')", { session });
    await world.restart();

    const { value } = await t.run(`[${LIST}, fs.readFileSync('data/all.bin')]`, { session });
    expect(value).toEqual([["data"], [...Array(256).keys()]]);
    const { id } = await t.ana.post(`/sessions/${session.id}/fork`, { afterRun: runId });
    const fork = { say: (input) => t.ana.post(`/sessions/${id}/runs`, { input }) };
    const elsewhere = [await t.run(LIST), await t.run(LIST, { session: fork }), await other.run(LIST)];
    expect(elsewhere.map(({ value }) => value)).toEqual([[], [], []]);
  });

  test("is changed once by a call whose outcome was lost after its changes were kept", async () => {
    const [type] = sandbox.toolTypes;
    const { start } = type;
    let attempts = 0;
    const spy = vi.spyOn(type, "start").mockImplementation((host) => {
      const runner = start(host);
      const run = async (call) => {
        const outcome = await runner.run(call);
        return ++attempts === 1 ? { type: "lost", cause: "The process died" } : outcome;
      };
      return { ...runner, run };
    });
    onTestFinished(() => spy.mockRestore());
    await world.restart();
    const t = await workshop(world);
    const session = await t.session();
    const code = "await tools.get_order({ id: '7' }); fs.appendFileSync('outputs/log', 'x'); 'done'";
    const { value, files } = await t.run(code, { session });

    expect([attempts, value, t.erp.requests.length]).toEqual([2, "done", 1]);
    expect((await t.ana.get("/files")).data).toMatchObject([{ id: files[0].id }]);
    expect((await t.run("fs.readFileSync('outputs/log', 'utf8')", { session })).value).toBe("x");
  });

  test("is exported with its user, and goes with its session or its user", async () => {
    const t = await workshop(world);
    const sessions = [await t.session(), await t.session(), await t.session("bia")];
    for (const [at, session] of sessions.entries())
      await t.run(`fs.writeFileSync('outputs/tapir${at}', 'olá'); 'tapir${at}'`, { session });
    await t.ana.delete(`/sessions/${sessions[0].id}`);
    expect(await tenantTablesWith(t, "tapir0")).toEqual(["files"]);

    expect((await t.admin.get("/users/ana/export")).workspaceFiles).toEqual([
      { sessionId: sessions[1].id, path: "outputs/tapir1", content: Buffer.from("olá").toString("base64") },
    ]);
    expect((await t.admin.delete("/users/ana")).erased).toMatchObject({ workspaceFiles: 1, files: 2 });
    expect([await tenantTablesWith(t, "tapir0"), await tenantTablesWith(t, "tapir1")]).toEqual([[], []]);
    expect(await tenantTablesWith(t, "tapir2")).toEqual(expect.arrayContaining(["code_results", "workspace_files"]));
  });
});

describe("limits", () => {
  test.each([
    [{ time: "1s" }, "for (;;);", "out of time, at the limit of 1 s"],
    [{ memoryMb: 16 }, "new Uint8Array(20e6)", "out of memory, at the limit of 16 MB"],
  ])("code that passes %j is cut off, and changes no file", async (limits, code, error) => {
    const t = await workshop(world, withCodeTool({ limits }));
    const session = await t.session();
    expect(await t.run(`fs.writeFileSync('outputs/a', '1'); ${code}`, { session })).toMatchObject({
      status: "error",
      error: expect.stringContaining(error),
      notes: NOT_KEPT,
    });
    expect([(await t.run(LIST, { session })).value, (await t.ana.get("/files")).data]).toEqual([[], []]);
  });

  test("output is cut, and the code goes on", async () => {
    const t = await workshop(world, withCodeTool({ limits: { outputKb: 1 } }));
    const result = await t.run("for (let i = 0; i < 5000; i++) console.log('abc'); 'end'");
    expect(result).toMatchObject({ status: "ok", output: "abc\n".repeat(256), truncated: true, value: "end" });
  });

  test("a workspace cannot outgrow its limit, even into the room of an attachment", async () => {
    const t = await workshop(world);
    const session = await t.session();
    const write = "fs.writeFileSync('big', new Uint8Array(2 ** 20 + 1))";
    expect((await t.run(write, { session })).error).toContain("can hold at most 1 MB");
    const attachments = [await upload(t.ana, "a.txt", "Some room.")];
    const { error } = await t.run(`fs.rmSync('attachments'); ${write}`, { session, attachments });
    expect(error).toBe(`The workspace can hold at most 1 MB. ${NOT_KEPT}`);
    expect((await t.run(LIST, { session })).value).toEqual(["attachments"]);
  });

  test("a config cannot ask for more than the operator gives", async () => {
    const t = await world.tenant();
    expect(await configProblems(t, withCodeTool({ limits: { time: "6m", memoryMb: 513, outputKb: 1024 } }))).toEqual([
      expect.stringMatching(/^tools\.run_code\.limits\.time: .*ARREIO_CODE_MAX_SECONDS is 300/),
      expect.stringMatching(/^tools\.run_code\.limits\.memoryMb: .*ARREIO_CODE_MAX_MEMORY_MB is 512/),
    ]);
    expect(await configProblems(t, withCodeTool({ sandbox: "vm" }))).toEqual([
      expect.stringMatching(/^tools\.run_code\.sandbox: cannot be used on this server\. The microVM (needs|has no)/),
    ]);
  });

  test.each([
    ["ARREIO_CODE_WORKERS", "0"],
    ["ARREIO_VM_MACHINES", "many"],
    ["ARREIO_VM_REPOSITORIES", "pypi"],
  ])("a server does not start with %s=%s", async (name, value) => {
    await expect(world.restart({ [name]: value })).rejects.toThrow(`${name} must be`);
    await world.start();
  });
});

describe("files", () => {
  test("come in as attachments, and go out to their owner alone", async () => {
    const [t, other] = [await workshop(world), await workshop(world)];
    const session = await t.session();
    const attachments = [await upload(t.ana, "preços.csv", Buffer.from("maçã;2\r\npão;3\r\n", "latin1"))];
    const code = `const rows = fs.readFileSync("attachments/preços.csv", "utf8").trim().split(/\\r?\\n/);
      fs.writeFileSync("outputs/nomes.txt", rows.map((row) => row.split(";")[0]).join());
      fs.writeFileSync("outputs/empty", "");
      fs.writeFileSync("private.txt", "Not for the user.")`;
    const { files } = await t.run(code, { session, attachments });

    expect(files).toMatchObject([
      { name: "nomes.txt", size: 11 },
      { name: "empty", size: 0 },
    ]);
    const { id } = files[0];
    expect(await download(world, t, "ana", id)).toBe("maçã,pão");
    expect([await download(world, t, "bia", id), await download(world, other, "ana", id)]).toEqual([404, 404]);
    expect((await t.run("1", { session })).files).toBeUndefined();
  });

  test("an attachment cannot be changed, and is gone once its user deletes it", async () => {
    const t = await workshop(world);
    const session = await t.session();
    const attachments = [await upload(t.ana, "a.txt", "Mine.")];
    const { notes } = await t.run("fs.writeFileSync('attachments/a.txt', 'Changed.')", { session, attachments });
    expect(notes).toEqual([expect.stringContaining('"attachments/a.txt" was not kept')]);
    expect((await t.run("fs.readFileSync('attachments/a.txt', 'utf8')", { session })).value).toBe("Mine.");
    await t.ana.delete(`/files/${attachments[0]}`);
    expect((await t.run(LIST, { session })).value).toEqual([]);
  });

  test("code gets no attachment that an input rule masked, blocked or could not read", async () => {
    const input = [
      { action: "redact", detect: ["card"] },
      { action: "block", words: ["forbidden"] },
    ];
    const t = await workshop(world, withAgent({ guardrails: { input } }));
    const session = await t.session();
    const blocked = await session.say("Go.", { attachments: [await upload(t.ana, "bad.txt", "A forbidden word.")] });
    expect(blocked.stopReason).toBe("blocked");
    const attachments = [
      await upload(t.ana, "card.txt", `Card ${CARD}`),
      await upload(t.ana, "broken.pdf", `%PDF-1.4\n1 0 obj ${CARD}`),
      await upload(t.ana, "clean.txt", "Nothing."),
    ];
    expect((await t.run("fs.readdirSync('attachments')", { session, attachments })).value).toEqual(["clean.txt"]);

    await t.apply(withAgent({ guardrails: {} }));
    expect((await t.run("fs.readdirSync('attachments')", { session })).value).toEqual(["broken.pdf", "clean.txt"]);
  });

  test("the user gets no file that an output rule matches or cannot read", async () => {
    const t = await workshop(world, withAgent({ guardrails: { output: [{ action: "redact", detect: ["card"] }] } }));
    const { files, notes } = await t.run(`fs.writeFileSync("outputs/card.txt", "4111" + " 1111".repeat(3));
      fs.writeFileSync("outputs/bytes", new Uint8Array([255]));
      fs.writeFileSync("outputs/clean.txt", "Nothing.")`);
    expect(files).toMatchObject([{ name: "clean.txt" }]);
    expect(notes).toEqual([
      expect.stringMatching(/card.txt was not given.*matched a rule/),
      expect.stringMatching(/bytes was not given.*UTF-8/),
    ]);
    expect((await t.ana.get("/files")).data).toHaveLength(1);
  });

  test("code gets the whole of a result that was shortened, in that session only", async () => {
    const t = await workshop(world, (config) => config.agents.support.tools.push("read_result"));
    t.erp.handler = () => ({ body: Array.from({ length: 20_000 }, (_, n) => ({ n })) });
    const session = await t.session();
    const { output } = await t.start(session, "get_order", { id: "7" });
    const [handle] = /\b\d+-[0-9a-f]{4}\b/.exec(output);
    const input = { code: `JSON.parse(fs.readFileSync("results/${handle}", "utf8")).length`, results: [handle] };
    expect((await t.run(input, { session })).value).toBe(20_000);
    expect((await t.run(input)).notes).toEqual([`This conversation has no result "${handle}".`]);
  });
});

describe("code that calls tools", () => {
  const statusesOf = (calls) =>
    `Promise.all(${JSON.stringify(calls)}.map(([name, input]) => tools[name](input).then(() => "ok", (e) => e.status)))`;

  test("goes through the gate, and each call is journaled without its result", async () => {
    const t = await workshop(world, withTool("get_order", { bind: { customer: { expr: "user.id" } } }));
    t.erp.handler = ({ path }) => ({ body: { total: Number(path.at(-1)), remark: "tapir" } });
    const { value, runId } = await t.run(`let sum = 0;
      for (const id of ["3", "4"]) sum += (await tools.get_order({ id })).total;
      [Object.keys(tools), sum]`);

    expect(value).toEqual([["get_order"], 7]);
    expect(t.erp.requests.map(({ query }) => query)).toEqual([{ customer: "ana" }, { customer: "ana" }]);
    const [parent, ...nested] = await eventsOf(t, runId, "tool.started");
    expect(nested).toMatchObject(
      ["3", "4"].map((id) => ({ tool: "get_order", parentCallId: parent.callId, input: { id } })),
    );
    expect(await tenantTablesWith(t, "tapir")).toEqual([]);
  });

  test("reaches no effect, no wait, and nothing that its user or its agent lacks", async () => {
    const t = await workshop(
      world,
      withRead("payroll"),
      withRead("guarded", { approval: { by: ["manager"] } }),
      withTool("get_order", { allow: "input.id != '13'" }),
      (config) => {
        config.tools.unlisted = config.tools.payroll;
        config.tools.note = httpTool("reversible", "POST", "/notes/{id}");
        config.agents.support.tools.push("note", "escalate");
        config.roles.customer.tools = ["run_code", "get_order", "refund", "note", "guarded", "unlisted", "escalate"];
      },
    );
    const denied = ["refund", "note", "payroll", "unlisted", "guarded", "nothing"].map((name) => [name, { id: "7" }]);
    denied.push(["get_order", { id: "13" }], ["run_code", { code: "1" }]);
    const failing = [
      ["get_order", {}],
      ["escalate", { reason: "None." }],
    ];
    const { value, runId } = await t.run(statusesOf([...denied, ...failing]));

    expect(value).toEqual([...denied.map(() => "denied"), "error", "error"]);
    expect([t.erp.requests, await t.pending(), (await t.reaches(runId)).stopReason]).toEqual([[], [], "completed"]);
    expect(await t.calls(runId)).toHaveLength(value.length + 1);
  });

  test("loses a right as soon as its user does", async () => {
    const t = await workshop(world);
    t.erp.handler = async () => {
      await t.apply((config) => {
        config.roles.customer.tools = ["run_code"];
      });
      return { body: {} };
    };
    const { value } = await t.run(`await tools.get_order({ id: "1" }); ${statusesOf([["get_order", { id: "2" }]])}`);
    expect([value, t.erp.requests.length]).toEqual([["denied"], 1]);
  });

  test("may make a hundred reads", async () => {
    const t = await workshop(world);
    const { value } = await t.run(statusesOf(Array(101).fill(["get_order", { id: "7" }])));
    expect([value, t.erp.requests.length]).toEqual([[...Array(100).fill("ok"), "denied"], 100]);
  });

  test("ends a read that outlasts it, and journals that first", async () => {
    const t = await workshop(world);
    t.erp.handler = ({ path }) => (path === "/orders/1" ? never() : until(() => t.erp.requests.length === 2 && {}));
    const { runId } = await t.run("tools.get_order({ id: '1' }); await tools.get_order({ id: '2' }); nope()");
    expect(await t.calls(runId)).toEqual([
      ["get_order", "ok"],
      ["get_order", "error"],
      ["run_code", "error"],
    ]);
  });

  test.each([
    ["get_order", "ended", ["/orders/7/refund"]],
    ["reviews", "waiting", []],
  ])("after %s, whose result it hides, leaves a waived refund %s", async (tool, status, posts) => {
    const t = await workshop(world, withRead("reviews", { untrusted: true }));
    const session = await t.session();
    expect((await t.run(`await tools.${tool}({ id: "7" }); 1`, { session })).status).toBe("ok");
    expect([(await t.start(session, "refund", { id: "7" })).status, t.posts()]).toEqual([status, posts]);
  });
});
