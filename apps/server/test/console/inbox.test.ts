import { until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { lacksBrowser } from "../support/browser.ts";
import { PHONE, press, say, sees, tokenOf, useConsole } from "../support/console.ts";
import { call, callThenTell, httpTool, OPERATOR_KEY, useWorld, withTool } from "../support/world.ts";

const world = useWorld();

/** "refund 7" calls the tool refund for order 7. */
const obeying = (request) => {
  const [tool, id] = request.messages
    .findLast(({ role }) => role === "user")
    .text.split("\n")
    .at(-1)
    .split(" ");
  return callThenTell(call(tool, { id }))(request);
};
const shop = () =>
  world.tenant(obeying, (config) => {
    config.tools.refund.approval = { by: ["manager"], timeout: "2h" };
    config.tools.wire = httpTool("irreversible", "POST", "/wires/{id}", { approval: { by: ["treasurer"] } });
    config.roles.treasurer = {};
    config.agents.support.tools.push("wire");
  });
const request = async (tenant, text) => (await tenant.session()).say(text);
const card = (page) => page.getByRole("article");

describe.skipIf(lacksBrowser)("the console's inbox", () => {
  const open = useConsole(world);

  test("shows a manager only what they may decide, live, and works by keyboard", async () => {
    const tenant = await shop();
    await tenant.manager();
    await request(tenant, "wire 1");
    await tenant.ana.post("/memories", { scope: "company", text: "We close on Sundays." });
    const page = await open(await tokenOf(tenant, "maria"));
    await sees(page, "Nothing waits for you");
    expect(await page.getByRole("navigation").getByRole("link").allInnerTexts()).toEqual(["Inbox", "Chat", "Sessions"]);

    await request(tenant, "refund 7");
    await sees(card(page), '"id": "7"');
    await sees(card(page), /^1h 59m left$/);
    await sees(page.locator(".bubble"), "refund 7");
    // An arrival must not take the place of the one that is being read.
    await request(tenant, "refund 8");
    await until(async () => (await page.locator(".choice").count()) === 2);
    await page.keyboard.press("a");
    expect(await tenant.pending()).toHaveLength(4);
    await page.keyboard.press("Enter");
    await sees(card(page), /^Approved$/);
    await until(async () => (await page.locator(".choice").count()) === 1);

    await page.keyboard.press("j");
    await sees(card(page), '"id": "8"');
    await page.keyboard.press("r");
    await page.keyboard.press("Enter");
    await sees(card(page), /^Rejected$/);
    await until(() => tenant.posts().length > 0);
    expect(tenant.posts()).toEqual(["/orders/7/refund"]);
    expect(await page.getByRole("alert").count()).toBe(0);
  });

  test("a manager can decide from the session, and the user sees the late answer last", async () => {
    const tenant = await shop();
    await tenant.manager();
    const session = await tenant.session();
    await session.say("refund 7");
    await session.say("get_order 8");
    const ana = await open(await tokenOf(tenant, "ana"), `/chat/${session.id}`);
    const maria = await open(await tokenOf(tenant, "maria"), `/sessions/${session.id}`);
    await press(maria, "Reject");
    await sees(maria, "Nothing here waits for your decision");
    await sees(ana, "The latest answer, to an earlier message: refund 7");
  });

  test("approved company memory reaches another user's next turn, and not before", async () => {
    const script = (seen) =>
      seen.messages.at(-1).text.includes("Remember")
        ? call("remember", { scope: "company", text: "The shop closes on Sundays." })
        : { text: JSON.stringify(seen).includes("The shop closes on Sundays.") ? "Closed then." : "No idea." };
    const tenant = await world.tenant(script, (config) => config.agents.support.tools.push("remember", "recall"));
    await request(tenant, "Remember our hours.");
    const bia = await open(await tokenOf(tenant, "bia"), `/chat/${(await tenant.session("bia")).id}`);
    await say(bia, "Is the shop open on Sundays?");
    await sees(bia, "No idea.");

    const admin = await open(tenant.admin.key);
    await sees(card(admin), "The shop closes on Sundays.");
    await press(admin, "Approve");
    await sees(card(admin), /^Approved$/);
    await say(bia, "And is the shop open next Sunday, or any Sundays?");
    await sees(bia, "Closed then.");
  });

  test("settles an unknown outcome on a phone, in Portuguese", async () => {
    const tenant = await world.tenant(callThenTell(call("refund")), withTool("refund", {}));
    tenant.erp.handler = () => "drop";
    const run = await request(tenant, "Refund it.");
    const page = await open(tenant.admin.key, "/", { ...PHONE, locale: "pt-BR" });
    await page.getByRole("link", { name: /Resultado desconhecido/ }).tap();
    await page.getByLabel("Resultado").fill("{oops");
    await press(page, "Aconteceu");
    await sees(page.getByRole("alert"), "não é JSON");
    await page.getByLabel("Resultado").fill('{"refund": "R-1"}');
    await page.getByLabel("Motivo").fill("Vi no ERP.");
    await press(page, "Aconteceu");
    await sees(card(page), "Resolvido em");
    expect((await tenant.admin.get("/approvals")).data).toMatchObject([
      { runId: run.id, status: "approved", reason: "Vi no ERP." },
    ]);
  });

  test("shows a decision that was made elsewhere, and says when the server is gone", async () => {
    const tenant = await shop();
    await request(tenant, "refund 7");
    const page = await open(tenant.admin.key);
    await sees(card(page), '"id": "7"');
    await (await tenant.manager()).post(`/approvals/${(await tenant.pending())[0].id}/decision`, { approved: false });
    await sees(card(page), /^Rejected$/);
    await sees(card(page), "maria");
    await page.context().setOffline(true);
    await sees(page.getByRole("alert"), "The server cannot be reached.");
  });

  test("signs in by a link that leaves no key in the address, and out when the key is revoked", async () => {
    const tenant = await shop();
    const { id, key } = await tenant.admin.post("/keys", { kind: "admin" });
    const page = await open(key);
    await sees(page, "Nothing waits for you");
    expect(page.url()).toBe(`${world.url}/console/`);
    await tenant.admin.delete(`/keys/${id}`);
    await sees(page.getByRole("alert"), "was revoked");
    expect(await page.evaluate("JSON.stringify([sessionStorage, localStorage])")).not.toContain(key);

    const signIn = async (typed) => {
      await page.getByLabel("Key or token").fill(typed);
      await press(page, "Sign in");
    };
    await signIn((await tenant.admin.post("/keys", { kind: "service" })).key);
    await sees(page.getByRole("alert"), "A service key is for back ends");
    await signIn(` ${OPERATOR_KEY} `);
    await page.getByRole("heading", { name: "Tenants" }).waitFor();
    const other = await page.context().newPage();
    await other.goto(`${world.url}/console/#key=${tenant.admin.key}`);
    await sees(other, "Nothing waits for you");
    await press(page, "Sign out");
    await other.getByLabel("Key or token").waitFor();
    await page.reload();
    await page.getByLabel("Key or token").waitFor();
  });
});
