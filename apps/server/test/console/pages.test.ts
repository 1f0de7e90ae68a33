import { join } from "node:path";
import { sequence, until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { lacksBrowser } from "../support/browser.ts";
import { DESKTOP, PHONE, useConsole, violations } from "../support/console.ts";
import { whatsappTenant } from "../support/whatsapp.ts";
import { call, OPERATOR_KEY, useWorld } from "../support/world.ts";

const world = useWorld();

const LISTS = ["", "chat", "sessions", "runs", "overview", "config", "memory", "knowledge", "evals"];
const MORE_LISTS = ["flags", "users", "keys", "secrets", "deliveries", "audit", "tenants"];
const VIEWS = ["config?view=versions", "config?view=map", "memory?view=rules", "memory?view=feedback"];
const EVERYWHERE = [...LISTS, ...MORE_LISTS, ...VIEWS, "nowhere"];

/** A tenant with something on every page, and the addresses of its single things. */
async function busyTenant() {
  const { tenant, meta, ana } = await whatsappTenant(world);
  const { admin } = tenant;
  meta.faults.push({ status: 401, code: 190 });
  await ana.say("Hello?");
  await until(async () => (await admin.get("/deliveries?status=failed")).data.length > 0);
  await tenant.apply((config) => {
    Object.assign(config.tools.refund, {
      approval: { by: ["manager"] },
      costOfMistake: "A sale is lost.",
      once: "input.id",
    });
    Object.assign(config, {
      flags: { beta: true },
      knowledge: { faq: {} },
      serviceLevels: { all: { toolSuccess: 0.95, p95: "2s" } },
    });
  });

  const answer =
    "Order **7** is refunded:\n\n| Item | Amount |\n|---|---|\n| Saddle | $120 |\n\n- See [the policy](https://example.com/returns)\n- Your code is `R-1`";
  tenant.model.script = sequence(
    call("get_order"),
    call("refund"),
    { text: answer },
    call("refund", { id: "8", note: "It came torn." }),
  );
  const session = await tenant.session("ana", { metadata: { source: "console" } });
  const run = await session.say("Please refund order 7.");
  await tenant.decide(run.waitingFor[0].id);
  await tenant.reaches(run.id);
  await admin.post(`/runs/${run.id}/feedback`, {
    rating: "down",
    comment: "Too eager.",
    rule: "Ask why before a refund.",
  });
  await admin.post("/memories", { scope: "company", text: "We close on Sundays." });
  await admin.put("/knowledge/faq/documents/returns", { text: "Returns take thirty days." });
  const { waitingFor } = await session.say("And order 8, which came torn.");

  tenant.model.script = () => ({ text: "Hello." });
  const cases = ["Hello", "Goodbye"].map((word) => ({
    name: `says ${word}`,
    agent: "support",
    say: "Hi.",
    expect: { text: { contains: word } },
  }));
  const { id } = await admin.post("/evals", { name: "Greetings", cases, configs: [{ config: 1 }, { config: 3 }] });
  await until(async () => !(await admin.post(`/evals/${id}/advance`)).trial);
  return [
    tenant.id,
    [`?id=${waitingFor[0].id}`, `chat/${session.id}`, `sessions/${session.id}`, `runs/${run.id}`, `evals/${id}`],
  ];
}

async function emptyTenant() {
  return [(await world.operator.post("/tenants", { id: "empty" })).id, []];
}

describe.skipIf(lacksBrowser)("every page of the console", () => {
  const open = useConsole(world);

  test.each([
    ["desktop", busyTenant, DESKTOP],
    ["phone-dark-pt", busyTenant, { ...PHONE, colorScheme: "dark", locale: "pt-BR" }],
    ["empty-dark", emptyTenant, { colorScheme: "dark" }],
  ])("loads, fits its width and passes axe: %s", { timeout: 240_000 }, async (name, make, options) => {
    const [tenant, singles] = await make();
    const page = await open(OPERATOR_KEY, "/", { ...options, tenant });
    await page.getByRole("heading", { level: 1 }).waitFor();
    const faults = [];
    for (const [index, path] of [...EVERYWHERE, ...singles].entries()) {
      await page.goto(`${world.url}/console/${path}`);
      await page.getByRole("heading", { level: 1 }).waitFor();
      // Twice, since what has loaded may go on to load more.
      for (const _ of [1, 2]) {
        await page.waitForFunction(() => !document.querySelector("[aria-busy=true]"));
        await page.waitForTimeout(150);
      }
      const overflow = await page.evaluate(
        () => document.documentElement.scrollWidth - document.documentElement.clientWidth,
      );
      const found = [
        ...(await page.getByRole("alert").allInnerTexts()),
        ...(await violations(page)),
        ...(overflow > 0 ? ["too wide"] : []),
      ];
      faults.push(...found.map((fault) => `/${path}: ${fault}`));
      const { SCREENSHOTS } = process.env;
      if (SCREENSHOTS)
        await page.screenshot({
          path: join(SCREENSHOTS, `${name}-${`${index}`.padStart(2, "0")}.png`),
        });
    }
    expect(faults).toEqual([]);
  });

  test("and axe would find a fault", async () => {
    const page = await open(undefined);
    await page.getByLabel("Key or token").waitFor();
    expect(await violations(page)).toEqual([]);
    await page.evaluate(() => document.body.append(document.createElement("button")));
    expect(await violations(page)).toEqual([expect.stringMatching(/^button-name/)]);
  });
});
