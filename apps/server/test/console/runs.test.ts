import { sequence, until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { lacksBrowser } from "../support/browser.ts";
import { ask, closed, downloaded, press, row, say, sees, useConsole, violations } from "../support/console.ts";
import { call, callThenTell, httpTool, useWorld, withTool } from "../support/world.ts";

const world = useWorld();

describe.skipIf(lacksBrowser)("the console's runs", () => {
  const open = useConsole(world);

  test("a timeline has steps, calls, waits and recoveries with their cost, and each step's prompt", async () => {
    const usage = { input: 1_000, output: 100 };
    const script = sequence({ error: { status: 503 } }, { ...call("refund"), usage }, { text: "Refunded.", usage });
    const tenant = await world.tenant(script, withTool("refund", { approval: { by: ["manager"] } }));
    const run = await (await tenant.session()).say("Refund order 7.");
    await (await tenant.manager()).post(`/approvals/${run.waitingFor[0].id}/decision`, {
      approved: true,
      reason: "Fair.",
    });
    await tenant.reaches(run.id);
    await (await tenant.session("bia")).say("Hello.");

    const page = await open(tenant.admin.key, "/runs");
    await row(page, "bia").waitFor();
    await page.getByLabel("Tool").fill("refund");
    await row(page, "bia").waitFor({ state: "detached" });
    await page.getByRole("link", { name: run.id.slice(-8) }).click();
    const lines = page.getByRole("list", { name: "Timeline" }).getByRole("listitem");
    await lines.first().waitFor();
    expect(await lines.allInnerTexts()).toEqual(
      [
        /^Step 1.*Failed/s,
        /./,
        /^Step 1.*\$0\.0012$/s,
        /^Waiting for an approval/,
        /^refund\s+Done/,
        /^Step 2.*\$0\.0012$/s,
      ].map((line) => expect.stringMatching(line)),
    );
    const bars = await page.locator(".bar").evaluateAll((all) => all.map((bar) => [bar.dataset.type, bar.offsetLeft]));
    expect(bars.map(([type]) => type)).toEqual(["step", "recovery", "step", "wait", "call", "step"]);
    expect(bars[5][1]).toBeGreaterThan(bars[2][1]);

    await lines.nth(4).locator("summary").click();
    await sees(lines.nth(4), /Approved: maria, after/);
    await lines.nth(5).locator("summary").click();
    await press(lines.nth(5), "Exact prompt");
    const dialog = page.getByRole("dialog");
    await sees(dialog, "Its hash matches");
    await sees(dialog, "Help with orders.");
    expect(await violations(page)).toEqual([]);
    await dialog.getByRole("tab", { name: "JSON" }).click();
    const { request } = await tenant.admin.get(`/runs/${run.id}/steps/2/request`);
    expect(JSON.parse(await dialog.locator("pre").innerText())).toEqual(request);
  });

  test("a run can be cancelled, undone, forked, turned into a rule and into a case", async () => {
    const tenant = await world.tenant(callThenTell(call("hold")), (config) => {
      config.tools.hold = httpTool("reversible", "POST", "/holds/{id}", {
        undo: { tool: "release", input: { id: { expr: "input.id" } } },
      });
      config.tools.release = httpTool("reversible", "POST", "/releases/{id}");
      config.tools.refund.approval = { by: ["manager"] };
      config.agents.support.tools.push("hold");
    });
    const run = await (await tenant.session()).say("Hold order 7.");
    const page = await open(tenant.admin.key, `/runs/${run.id}`);
    const back = () => page.goto(`${world.url}/console/runs/${run.id}`);

    await ask(page, "Propose a rule", { "What should": "Ask before holding an order." });
    await sees(page, "The rule waits for approval");
    expect(await tenant.pending()).toMatchObject([{ kind: "rule", input: { text: "Ask before holding an order." } }]);

    // Escape would lose what was typed, so it closes only a dialog in which nothing has been.
    await press(page, "Make this an eval case");
    await page.getByLabel("Compare with config version").fill("1");
    await press(page.getByRole("dialog"), "Close");
    await closed(page.getByRole("dialog"));
    await press(page, "Make this an eval case");
    await page.getByLabel("Compare with config version").press("Escape");
    await closed(page.getByRole("dialog"));

    await press(page, "Make this an eval case");
    expect(parse((await downloaded(page, "Download")).text)).toEqual({
      cases: [await tenant.admin.get(`/runs/${run.id}/case`)],
    });
    await page.getByLabel("Compare with config version").fill("1");
    await press(page, "Run it");
    await sees(page, "This sample shows no winner.");
    await until(async () => (await page.getByRole("row").getByText("Passed", { exact: true }).count()) === 2);
    expect(tenant.posts()).toEqual(["/holds/7"]);

    await back();
    await ask(page, "Undo");
    await sees(page.getByRole("list", { name: "Timeline" }), "release");
    await until(() => tenant.posts().length === 2);
    expect(tenant.posts()).toEqual(["/holds/7", "/releases/7"]);

    await back();
    await press(page, "Fork");
    await sees(page.getByRole("log"), "Hold order 7.");
    expect(page.url()).not.toContain(run.sessionId);
    tenant.model.script = callThenTell(call("refund"));
    await say(page, "Refund it.");
    await sees(page, "Waiting for an approval");
    await page.getByRole("link", { name: "Timeline" }).click();
    await page.getByRole("heading", { name: /^Run / }).waitFor();
    await ask(page, "Cancel the run");
    await sees(page, /^Cancelled$/);
    expect((await tenant.admin.get("/approvals?kind=tool")).data).toMatchObject([{ status: "withdrawn" }]);
  });

  test("recorded runs are scored, and a period that has none is named", async () => {
    const tenant = await world.tenant(sequence({ text: "Hello." }, { error: { status: 401 } }));
    const good = await (await tenant.session()).say("Hi.");
    const bad = await (await tenant.session("bia")).say("Hi.");
    const page = await open(tenant.admin.key, "/evals");
    const dialog = await ask(page, "Score recorded runs", { Name: "This week", Compare: true });
    await sees(dialog, "There is no run to score in this period: The 7 days before");
    await dialog.getByLabel("Compare").uncheck();
    await press(dialog, "Start");
    await sees(row(page, good.id.slice(-8)), /^Passed$/);
    await sees(row(page, bad.id.slice(-8)), /^Failed$/);
    expect((await tenant.admin.get("/evals")).data).toMatchObject([
      { name: "This week", kind: "traffic", total: 2, done: 2, passed: 1 },
    ]);
  });

  test("closing a session records the reason, and cancels the run that waits in it", async () => {
    const tenant = await world.tenant(
      callThenTell(call("refund")),
      withTool("refund", { approval: { by: ["manager"] } }),
    );
    const run = await (await tenant.session()).say("Refund order 7.");
    const page = await open(tenant.admin.key, `/sessions/${run.sessionId}`);
    await closed(await ask(page, "Close the session", { Reason: "Settled by phone." }));
    await sees(page.getByRole("log"), "The session was closed: Settled by phone.");
    expect(await tenant.admin.get(`/sessions/${run.sessionId}`)).toMatchObject({
      status: "closed",
      closed: { reason: "Settled by phone." },
    });
    expect(await tenant.reaches(run.id)).toMatchObject({ stopReason: "cancelled" });
    expect(tenant.posts()).toEqual([]);
  });
});
