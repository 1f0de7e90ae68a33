import { until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { stringify } from "yaml";
import { lacksBrowser } from "../support/browser.ts";
import { ask, closed, downloaded, press, row, sees, useConsole, violations } from "../support/console.ts";
import { texts, whatsappTenant } from "../support/whatsapp.ts";
import { call, callThenTell, OPERATOR_KEY, useWorld } from "../support/world.ts";

const world = useWorld();

describe.skipIf(lacksBrowser)("the console's administration", () => {
  const open = useConsole(world);
  const goTo = (page, name) => page.getByRole("navigation").getByRole("link", { name }).click();

  async function write(page, config) {
    await page.getByRole("textbox", { name: "The config" }).click();
    await page.keyboard.press("ControlOrMeta+a");
    await page.keyboard.press("Delete");
    await page.keyboard.insertText(stringify(config));
  }

  test("a config shows its errors in place and what it would change, is applied, and is rolled back", async () => {
    const tenant = await world.tenant(callThenTell(call("refund")));
    await (await tenant.session()).say("Refund it.");
    const page = await open(tenant.admin.key, "/config");
    const { tools, ...rest } = tenant.config;
    const withRefund = (change) => ({ ...rest, tools: { ...tools, refund: { ...tools.refund, ...change } } });

    await write(page, withRefund({ approval: { by: ["nobody"] } }));
    const remark = page.locator(".cm-content .fault");
    await sees(page.getByRole("listitem"), "tools.refund.approval.by");
    await page.getByRole("button", { name: /^Line \d+/ }).click();
    expect(await remark.evaluate((element) => element.previousElementSibling.textContent)).toContain("nobody");
    expect(await page.getByRole("button", { name: "Review and apply" }).isDisabled()).toBe(true);

    await write(page, withRefund({ approval: { by: ["manager"] } }));
    await sees(page, "No errors.");
    await page.reload();
    await press(page, "Review and apply");
    const dialog = page.getByRole("dialog");
    await sees(dialog, "Needs approval (manager or admin)");
    await sees(dialog.locator(".cm-deletedChunk"), "waived");
    expect(await violations(page)).toEqual([]);
    expect((await tenant.admin.get("/config")).version).toBe(1);
    await press(dialog, "Apply");
    await sees(page, "Version 2 is in force.");
    expect((await tenant.admin.get("/config")).config.tools.refund.approval).toEqual({ by: ["manager"] });

    await page.getByRole("tab", { name: "Action map" }).click();
    await sees(page, "By manager or admin");
    await page.getByRole("tab", { name: "Versions" }).click();
    await page.getByRole("link", { name: /^Version 1/ }).click();
    await ask(page, "Roll back to this");
    await sees(page, "Version 3 is in force.");
    expect((await tenant.admin.get("/config")).config).toEqual(tenant.config);
  });

  test("a config never replaces a version that its editor has not seen, and the text is kept", async () => {
    const tenant = await world.tenant();
    const page = await open(tenant.admin.key, "/config");
    await write(page, { flags: { mine: true }, ...tenant.config });
    await press(page, "Review and apply");
    await sees(page.getByRole("dialog"), "Past calls judged again");
    await tenant.apply((config) => Object.assign(config, { flags: { theirs: true } }));
    await press(page, "Apply");
    await page.getByRole("dialog").getByRole("alert").waitFor();
    await sees(page, "Version 2 was applied while you were editing.");
    await press(page, "Apply");
    await page.getByRole("dialog").getByRole("alert").waitFor();
    await press(page, "Back");
    await sees(page.getByRole("textbox", { name: "The config" }), "mine");
    expect((await tenant.admin.get("/config")).config.flags).toEqual({ theirs: true });
  });

  test("users are paged, found, given roles, sent a link, exported and erased", async () => {
    const tenant = await world.tenant();
    await (await tenant.session("zoé/1")).say("Private words.");
    for (let index = 10; index < 40; index++) await tenant.admin.put(`/users/u${index}`, {});
    const page = await open(tenant.admin.key, "/users");
    await press(page, "Next");
    await row(page, "u39").waitFor();
    expect(await page.getByRole("row").count()).toBe(1 + 6);
    await page.getByLabel("Id starts with").fill("zo");
    await row(page, "u39").waitFor({ state: "detached" });

    const zoe = row(page, "zoé/1");
    await closed(await ask(zoe, "Edit", { manager: true, Attributes: '{"tier": "gold"}' }));
    const path = `/users/${encodeURIComponent("zoé/1")}`;
    expect(await tenant.admin.get(path)).toMatchObject({
      roles: ["customer", "manager"],
      attributes: { tier: "gold" },
    });
    const link = await (await ask(zoe, "Sign-in link")).locator("pre").innerText();
    await press(page, "Close");
    await sees((await open(undefined, link.split("/console")[1])).getByRole("banner"), "zoé/1");

    expect((await downloaded(zoe, "Export")).text).toContain("Private words.");
    await sees(await ask(zoe, "Erase", { Type: "zoe" }), "not this user's id");
    await press(page, "Back");
    await closed(page.getByRole("dialog"));
    await ask(zoe, "Erase", { Type: "zoé/1" });
    await sees(page, "The user is erased");
    expect((await tenant.admin.send("GET", path)).status).toBe(404);
  });

  test("nothing that was not edited is overwritten, and what was typed is not lost", async () => {
    const tenant = await world.tenant();
    await tenant.admin.put("/users/boss", { roles: ["admin"] });
    const page = await open(tenant.admin.key, "/users");
    const dialog = await ask(page, "Add a user", { Id: "boss", customer: true });
    await sees(dialog, "boss exists already.");
    await page.keyboard.press("Escape");
    await press(dialog, "Back");
    await closed(dialog);

    await press(row(page, "boss"), "Edit");
    await tenant.admin.put("/users/boss", { roles: ["manager"] });
    await page.evaluate(() => dispatchEvent(new Event("visibilitychange")));
    await page.locator("td", { hasText: "manager" }).waitFor();
    await press(dialog, "Save");
    await closed(dialog);
    expect((await tenant.admin.get("/users/boss")).roles).toEqual(["manager"]);

    await goTo(page, "Config");
    const editor = page.getByRole("textbox", { name: "The config" });
    await editor.click();
    await tenant.admin.put("/config", { flags: { theirs: true } });
    await page.evaluate(() => dispatchEvent(new Event("visibilitychange")));
    await sees(editor, "theirs");
    await page.keyboard.press("ControlOrMeta+End");
    await page.keyboard.type("# typed quickly");
    const [{ id }] = (await tenant.admin.get("/keys")).data;
    const { key } = await tenant.admin.post("/keys", { kind: "admin" });
    await tenant.admin.delete(`/keys/${id}`);
    await page.getByLabel("Key or token").fill(key);
    await press(page, "Sign in");
    await sees(editor, "# typed quickly");
  });

  test("flags, keys, secrets, memory and documents are changed, and the audit log has it", async () => {
    const tenant = await world.tenant(undefined, (config) =>
      Object.assign(config, { flags: { beta: false }, knowledge: { faq: {} } }),
    );
    const page = await open(tenant.admin.key, "/flags");
    await closed(await ask(page, "Edit", { On: true, manager: true, Percent: "10" }));
    expect((await tenant.admin.get("/flags")).data).toEqual([
      { name: "beta", enabled: true, roles: ["manager"], percent: 10, overridden: true },
    ]);

    await goTo(page, "Keys");
    const key = await (await ask(page, "Create a key")).locator("pre").innerText();
    await press(page, "Close");
    expect(await tenant.admin.using(key).get("/me")).toMatchObject({ credential: "service" });
    await closed(await ask(row(page, "Service key"), "Revoke"));
    expect((await tenant.admin.using(key).send("GET", "/me")).status).toBe(401);

    await goTo(page, "Secrets");
    await closed(await ask(page, "Add a secret", { Name: "erp", Value: "hunter2-hunter2" }));
    await row(page, "erp").waitFor();
    expect(await page.content()).not.toContain("hunter2");

    await goTo(page, "Memory");
    await page.getByRole("tab", { name: "Users" }).click();
    await closed(await ask(page, "Add a memory", { "One sentence": "Prefers tea.", User: "ana" }));
    expect((await tenant.ana.get("/memories")).data).toMatchObject([{ text: "Prefers tea.", user: "ana" }]);

    await goTo(page, "Knowledge");
    await press(page, "Add a document");
    await page.getByLabel("File", { exact: true }).setInputFiles({
      name: "returns.md",
      mimeType: "text/markdown",
      buffer: Buffer.from("\ufeffReturns take thirty days.\r\n"),
    });
    await page.getByRole("dialog").locator("[type=submit]").click();
    await closed(page.getByRole("dialog"));
    await page.getByRole("searchbox").fill("returns");
    await press(page, "Search");
    await sees(page, "Returns take thirty days.");
    expect((await tenant.admin.get("/files")).data).toEqual([]);

    await goTo(page, "Audit log");
    await row(page, "secret.put").waitFor();
    await page.getByLabel("Action").fill("key");
    await row(page, "secret.put").waitFor({ state: "detached" });
    await row(page, "key.revoke").waitFor();
  });

  test("rules, memories and documents are edited and taken away", async () => {
    const tenant = await world.tenant(undefined, (config) => Object.assign(config, { knowledge: { faq: {} } }));
    const { admin } = tenant;
    const approve = async () => tenant.decide((await tenant.pending())[0].id);
    const run = await (await tenant.session()).say("Hi.");
    const { ruleId } = await admin.post(`/runs/${run.id}/feedback`, { rating: "down", rule: "Be brief." });
    await approve();
    await admin.post("/memories", { scope: "company", text: "We close on Sundays." });
    await approve();
    await tenant.ana.post("/memories", { scope: "user", text: "Prefers tea." });
    const document = `/knowledge/faq/documents/${encodeURIComponent("policy/devolução")}`;
    await admin.put(document, { text: "Returns take thirty days." });
    const page = await open(admin.key, "/memory?view=rules");

    const versions = async () =>
      (await admin.get(`/rules/${ruleId}`)).versions.map(({ status, text }) => [status, text]);
    await closed(await ask(row(page, "Be brief."), "Edit", { Text: "Be very brief." }));
    expect(await versions()).toEqual([
      ["active", "Be brief."],
      ["pending", "Be very brief."],
    ]);
    await approve();
    await page.reload();
    await closed(await ask(row(page, "Be very brief."), "Revoke"));
    expect(await versions()).toEqual([
      ["superseded", "Be brief."],
      ["revoked", "Be very brief."],
    ]);
    await sees(row(page, "Be very brief."), "Revoked");

    for (const [tab, scope, before, status] of [
      ["Company", "company", "We close on Sundays.", "pending"],
      ["Users", "user", "Prefers tea.", "active"],
    ]) {
      const memories = async () => (await admin.get(`/memories?scope=${scope}`)).data;
      await page.getByRole("tab", { name: tab }).click();
      await closed(await ask(row(page, before), "Edit", { "One sentence": "That has changed." }));
      expect(await memories()).toMatchObject([{ text: "That has changed.", status }]);
      await ask(row(page, "That has changed."), "Delete");
      await sees(page, "No memories found");
      expect(await memories()).toEqual([]);
    }
    expect(await tenant.pending()).toEqual([]);

    await goTo(page, "Knowledge");
    const text = "  Returns take sixty days.\n\n# Exceptions\n";
    await closed(await ask(row(page, "devolução"), "Edit", { Text: text }));
    expect((await admin.get(document)).text).toBe(text);
    await press(row(page, "devolução"), "Edit");
    expect(await page.getByRole("dialog").getByLabel("Text").inputValue()).toBe(text);
    await press(page, "Back");
    await closed(page.getByRole("dialog"));
    await ask(row(page, "devolução"), "Delete");
    await sees(page, "No documents yet");
    expect((await admin.send("GET", document)).status).toBe(404);
  });

  test("usage is downloaded as the reader's spreadsheet expects it", async () => {
    const tenant = await world.tenant(() => ({ text: "Hi.", usage: { input: 1_250_000, output: 0 } }));
    await (await tenant.session()).say("Hi.");
    const usage = await downloaded(await open(tenant.admin.key, "/overview"), "CSV");
    const { text } = await tenant.admin.send("GET", "/usage/export?groupBy=day,agent,model");
    expect(text).toContain(",1.25,");
    expect(usage).toEqual({ name: "usage.csv", text: `\ufeff${text}` });

    const fleet = await downloaded(await open(OPERATOR_KEY, "/tenants", { locale: "pt-BR" }), "CSV");
    expect(fleet).toEqual({ name: "tenants.csv", text: expect.stringMatching(`\n"${tenant.id}";.*;1,25;`) });
  });

  test("a failed delivery is sent again", async () => {
    const { meta, ana, tenant } = await whatsappTenant(world);
    meta.faults.push({ status: 401, code: 190 });
    await ana.say("One.");
    await until(async () => (await tenant.admin.get("/deliveries?status=failed")).data.length > 0);
    const page = await open(tenant.admin.key, "/deliveries");
    await ask(row(page, "(190)"), "Send again");
    expect(await texts(ana, 1)).toEqual(["Re: One."]);
    await sees(page, "No message has failed");
  });

  test("the operator sees usage, sets limits, reissues a key, suspends, and starts a tenant from nothing", async () => {
    const tenant = await world.tenant(() => ({ text: "Hi.", usage: { input: 2_000_000, output: 0 } }));
    await (await tenant.session()).say("Hi.");
    const page = await open(OPERATOR_KEY);
    const its = page.getByRole("row").filter({ has: page.getByText(tenant.id, { exact: true }) });
    await sees(its, "$2.00");
    await closed(await ask(its, "Limits", { "USD a month": "50" }));
    const key = await (await ask(its, "New admin key")).locator("pre").innerText();
    await press(page, "Close");
    await closed(page.getByRole("dialog"));
    expect(await tenant.admin.using(key).get("/me")).toMatchObject({ tenant: tenant.id, admin: true });
    expect((await tenant.admin.send("GET", "/me")).status).toBe(401);
    await closed(await ask(its, "Suspend"));
    expect(await world.operator.get(`/tenants/${tenant.id}`)).toMatchObject({
      limits: { monthlyUsd: 50 },
      suspended: true,
    });

    await sees(await ask(page, "Create a tenant", { Id: "acme" }), "Copy the key now.");
    await press(page, "Close");
    await press(row(page, "acme"), "Open");
    await goTo(page, "Config");
    await sees(page, "This tenant has no config yet.");
    await write(page, { flags: { beta: true } });
    await ask(page, "Review and apply");
    await sees(page, "Version 1 is in force.");
    await page.getByRole("combobox", { name: "Tenant" }).selectOption(tenant.id);
    await sees(page, "get_order");
  });
});
