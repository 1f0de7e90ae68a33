import { readFile } from "node:fs/promises";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchOptions } from "./browser.ts";

export const DESKTOP = { viewport: { width: 1360, height: 860 } };
export const PHONE = { viewport: { width: 380, height: 780 }, isMobile: true, hasTouch: true };

/** Opens the console in a profile of its own. Its test fails on any error, breach of the CSP or request to elsewhere. */
export function useConsole(world) {
  let browser;
  beforeAll(async () => {
    browser = await chromium.launch(launchOptions());
  });
  afterAll(() => browser?.close());

  return async function open(key, path = "/", { tenant, ...options } = {}) {
    const context = await browser.newContext({ ...DESKTOP, locale: "en-US", reducedMotion: "reduce", ...options });
    const page = await context.newPage();
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => (dialog.type() === "beforeunload" ? dialog.accept() : faults.push(dialog.message())));
    page.on("request", (request) => request.url().startsWith(world.url) || faults.push(request.url()));
    page.on(
      "console",
      (message) => /violates the following Content Security Policy/.test(message.text()) && faults.push(message.text()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(
      `${world.url}/console${path}${key ? `#${new URLSearchParams({ key, ...(tenant && { tenant }) })}` : ""}`,
    );
    return page;
  };
}

export const tokenOf = async (tenant, user, rest = {}) => (await tenant.admin.post("/tokens", { user, ...rest })).token;

export const sees = (within, text) => within.getByText(text).filter({ visible: true }).first().waitFor();
export const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
export const row = (page, text) => page.getByRole("row").filter({ hasText: text });
export const closed = (dialog) => dialog.waitFor({ state: "detached" });

const pageOf = (within) => within.page?.() ?? within;

/** Presses a button, and reads the file that it saves. */
export async function downloaded(within, name) {
  const [saved] = await Promise.all([pageOf(within).waitForEvent("download"), press(within, name)]);
  return { name: saved.suggestedFilename(), text: await readFile(await saved.path(), "utf8") };
}

/** Presses a button, fills in the dialog that it opens, and confirms. */
export async function ask(within, name, fields = {}) {
  await press(within, name);
  const dialog = pageOf(within).getByRole("dialog");
  for (const [label, value] of Object.entries(fields)) {
    const field = dialog.getByLabel(new RegExp(`^${label}`)).first();
    await (typeof value === "boolean" ? field.setChecked(value) : field.fill(value));
  }
  await dialog.locator("[type=submit]").click();
  return dialog;
}

export async function say(page, text) {
  await page.getByRole("textbox", { name: /^(Message|Reply to)/ }).fill(text);
  await page.keyboard.press("Enter");
}

/** What axe finds serious or worse. It is run by the debugger, since the page's CSP lets no script in. */
export async function violations(page) {
  if (!(await page.evaluate("Boolean(window.axe)"))) await page.evaluate(axe.source);
  const found = await page.evaluate("axe.run({ iframes: false, resultTypes: ['violations'] })");
  return found.violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html} ${failureSummary}`));
}
