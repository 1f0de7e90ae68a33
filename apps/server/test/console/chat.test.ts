import { sequence, until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { lacksBrowser, serve } from "../support/browser.ts";
import { ask, downloaded, press, say, sees, tokenOf, useConsole, violations } from "../support/console.ts";
import { call, callThenTell, deferred, httpTool, useWorld, withBuiltIns, withTool } from "../support/world.ts";

const world = useWorld();

describe.skipIf(lacksBrowser)("the console's chat", () => {
  const open = useConsole(world);
  const log = (page) => page.getByRole("log");
  const chat = async (tenant, key = tenant.admin.key) => open(key, `/chat/${(await tenant.session()).id}`);

  test("goes through an approval, as any user, and says why other tools are out", async () => {
    const script = sequence({ text: "One moment.", ...call("refund") }, { text: "Order 7 is **refunded**." });
    const tenant = await world.tenant(script, (config) => {
      config.tools.refund.approval = { by: ["manager"] };
      config.tools.export_all = httpTool("read", "GET", "/export");
      config.tools.get_order.flag = "lookups";
      config.flags = { lookups: false };
    });
    const page = await open(tenant.admin.key, "/chat");
    await page.getByRole("combobox", { name: "User" }).fill("ana");
    await press(page, "Start a chat");
    await say(page, "Refund order 7.");

    await sees(log(page), "Waiting for an approval");
    await sees(log(page).getByRole("article"), '"id": "7"');
    expect(tenant.posts()).toEqual([]);
    expect(await violations(page)).toEqual([]);
    await press(log(page), "Approve");
    await sees(log(page).locator("strong"), "refunded");
    expect(tenant.posts()).toEqual(["/orders/7/refund"]);
    await until(async () => (await log(page).getAttribute("aria-busy")) === "false");
    expect(await log(page).locator(".bubble").allTextContents()).toEqual([
      "User: Refund order 7.",
      "Agent: One moment.",
      "Agent: Order 7 is refunded.",
    ]);
    expect((await tenant.admin.get("/sessions")).data).toMatchObject([{ user: "ana" }]);
    const tools = await page.locator("section", { hasText: "Tools of this turn" }).innerText();
    expect(tools).toMatch(/refund.*Left out\s+Its flag is off\.\s+get_order\s/s);
    expect(tools).toMatch(/The agent does not list it\.\s+.*export_all/);
  });

  test("loses neither the answer nor the draft in a reload, and can stop a run", async () => {
    const rest = deferred();
    const script = sequence(
      { text: ["First half, ", "second half."], stall: { after: 1, until: rest.promise } },
      { text: ["For ever ", "more."], stall: { after: 1 } },
    );
    const tenant = await world.tenant(script);
    const page = await chat(tenant);
    await say(page, "Tell me.");
    await sees(log(page), "First half,");
    await page.getByRole("textbox", { name: "Message" }).fill("And then");
    await page.reload();
    await sees(log(page), "First half,");
    await sees(log(page), "Tell me.");
    rest.resolve();
    await sees(log(page), "First half, second half.");

    await press(page, "Send");
    await sees(log(page), "For ever");
    await press(page, "Stop");
    await sees(log(page), /^Cancelled$/);
    expect(await log(page).getByText("First half,").count()).toBe(1);
    expect(tenant.model.requests.at(-1).messages.at(-1).text).toContain("And then");
  });

  test("adds a message once when the answer to sending it is lost", async () => {
    const tenant = await world.tenant(() => ({ text: "Heard." }));
    const page = await chat(tenant);
    await page.route("**/runs", (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await say(page, "Pay it.");
    await sees(page, "The server cannot be reached.");
    await press(page, "Send");
    await until(async () => (await page.getByRole("textbox", { name: "Message" }).inputValue()) === "");
    expect((await tenant.admin.get("/runs")).data).toHaveLength(1);
  });

  test("keeps a message full of HTML as text, whoever wrote it and wherever it is shown", async () => {
    const outside = await serve();
    const html = `<script>alert(1)</script><img src="${outside.url}/a" onerror="alert(2)"><b id="planted">b</b><iframe src="${outside.url}/b"></iframe>`;
    const markdown = `![chart](${outside.url}/c?secret) [run](javascript:alert(3)) [keys](/console/keys) [your bank](${outside.url}/d)`;
    const script = sequence(call("refund", { id: "7", note: `${html}\u202e001` }), { text: `${html}\n\n${markdown}` });
    const tenant = await world.tenant(script, withTool("refund", { approval: { by: ["manager"] } }));
    tenant.erp.handler = () => ({ body: { html } });
    const page = await chat(tenant);
    const isInert = async () => expect(await page.locator("main :is(script, img, iframe, #planted)").count()).toBe(0);

    await say(page, html);
    await sees(log(page).getByRole("article").locator("pre"), "\\u202e001");
    await isInert();
    await press(page, "Approve");
    await sees(log(page), "your bank");
    const [asked, answered] = await log(page).locator(".bubble").allTextContents();
    expect(asked).toBe(`User: ${html}`);
    expect(answered).toContain(html);
    expect(answered).toContain(`your bank (${new URL(outside.url).host})`);
    const links = await log(page)
      .locator(".bubble a")
      .evaluateAll((all) => all.map(({ href, rel }) => [href, rel]));
    expect(links).toEqual(["c?secret", "d"].map((path) => [`${outside.url}/${path}`, "noopener noreferrer"]));
    await isInert();

    const [approval] = (await tenant.admin.get("/approvals")).data;
    for (const path of [`/?id=${approval.id}`, "/runs", `/runs/${approval.runId}`, `/sessions/${approval.sessionId}`]) {
      await page.goto(`${world.url}/console${path}`);
      await sees(page, "<script>alert(1)</script>");
      await isInert();
    }
    expect(outside.connections).toBe(0);
  });

  test("sends attachments and the reasoning tier, also with an admin's own token", async () => {
    const tenant = await world.tenant(
      ({ model }) => ({ reasoning: "Let me see.", text: `Read by ${model}.` }),
      (config) => {
        config.models.reasoning = { provider: "main", name: "thinker" };
      },
    );
    await tenant.admin.put("/users/boss", { roles: ["admin"] });
    const page = await chat(tenant, await tokenOf(tenant, "boss"));
    await page
      .locator("input[type=file]")
      .setInputFiles({ name: "nota ç.txt", mimeType: "text/plain", buffer: Buffer.from("Total: 42") });
    await sees(page, "nota ç.txt");
    await page.getByRole("switch", { name: "Reasoning" }).check({ force: true });
    await press(page, "Send");
    await sees(log(page), "Read by thinker.");
    await log(page).getByText("Reasoning").click();
    await sees(log(page), "Let me see.");
    expect(JSON.stringify(tenant.model.requests[0].messages)).toContain("Total: 42");
    expect((await tenant.admin.get("/files")).data).toMatchObject([{ user: "ana" }]);
    expect((await downloaded(log(page), "nota ç.txt")).name).toMatch(/\.txt$/);
  });

  test("shows an artifact, whose queries run as the user", async () => {
    const html = `<p></p><script>arreio.query("order").then((order) => { document.querySelector("p").textContent = order.item; })</script>`;
    const page = { title: "Order", html, queries: { order: { tool: "get_order", input: { id: "7" } } } };
    const tenant = await world.tenant(sequence(call("publish_artifact", page), { text: "Here." }), (config) => {
      config.agents.support.tools.push("publish_artifact");
      config.tools.get_order.bind = { customer: { expr: "user.id" } };
    });
    tenant.erp.handler = ({ query }) => ({ body: { item: `Saddle of ${query.customer}` } });
    const tab = await chat(tenant);
    await say(tab, "Chart it.");
    await sees(tab.frameLocator("iframe").frameLocator("iframe"), "Saddle of ana");
  });

  test("puts a question and its answer in order, and hides from a user what is not theirs to decide", async () => {
    const script = sequence(call("ask_user", { question: "Which order?" }), call("refund"));
    const tenant = await world.tenant(script, (config) => {
      withBuiltIns(config);
      config.tools.refund.approval = { by: ["manager"] };
    });
    const page = await chat(tenant, await tokenOf(tenant, "ana"));
    await say(page, "A refund.");
    await sees(log(page), "Which order?");
    await say(page, "Seven.");
    await sees(log(page), "Waiting for an approval");
    await sees(log(page), "Seven.");
    expect(await log(page).innerText()).toMatch(/A refund\..*Which order\?.*Seven\./s);
    await until(async () => (await log(page).getByRole("status", { name: "Loading" }).count()) === 0);
    expect(await page.getByRole("button", { name: "Approve" }).count()).toBe(0);
  });

  test("lets staff take an escalated conversation over, answer, and hand it back", async () => {
    const tenant = await world.tenant(callThenTell(call("escalate", { reason: "Angry." })), (config) => {
      Object.assign(config.agents.support, {
        tools: ["escalate"],
        policy: { staff: ["manager"], afterEscalate: "wait" },
      });
    });
    await tenant.manager();
    const session = await tenant.session();
    await session.say("A person!");
    const page = await open(await tokenOf(tenant, "maria"));
    await page.getByText("conversations that wait for a person").click();
    await page.getByRole("link", { name: session.id.slice(-8) }).click();
    await sees(log(page), "Angry.");
    await press(page, "Take over");
    await say(page, "I am here.");
    await sees(log(page), "A person from the company");
    await session.say("Thank you.");
    await sees(log(page), "Thank you.");
    await ask(page, "Hand back", { "A note": "Calm now." });
    await sees(log(page), "Handed back to the agent.");
    expect(await log(page).innerText()).toMatch(/A person!.*took over.*I am here.*Thank you.*Handed back/s);
    expect((await session.messages()).slice(-2)).toEqual([
      ["assistant", "I am here."],
      ["user", "Thank you."],
    ]);
    expect((await tenant.admin.get(`/sessions/${session.id}`)).status).toBe("open");
  });
});
