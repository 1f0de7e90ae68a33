import { describe, expect, test } from "vitest";
import { lacksBrowser, servePages, useBrowser } from "../support/browser.ts";
import { forBrowser, runInNode, snippet } from "../support/snippets.ts";
import { useWorld } from "../support/world.ts";
import { openShop, REFUND, steps, WORDS } from "./shop.ts";

const world = useWorld();
const HEADINGS = ["A turn", "One socket"];

/** `run` gives what the snippet printed. The connection breaks in the middle of the answer. */
async function play(run) {
  const { tenant, wire, token } = await openShop(world, steps(...REFUND, { text: WORDS, chunkDelayMs: 50 }));
  wire.cutAt(/lovely/);
  expect(await run({ url: wire.url, token }, tenant)).toBe(WORDS.join(""));
  expect(wire.cuts).toBe(1);
  expect(tenant.erp.requests.map(({ path }) => path)).toEqual(["/orders/7", "/orders/7/refund"]);
  expect(tenant.model.requests[2].messages.at(-1).text).toContain("Recife");
}

test.each(HEADINGS)("%s runs in Node", (heading) =>
  play(async (given) => {
    const code = `import { WebSocket } from "ws";\n${await snippet("reference/sdk.md", heading)}`;
    return (await runInNode(code, given)).trim();
  }),
);

describe.skipIf(lacksBrowser)("in Chromium", () => {
  const open = useBrowser();

  async function inPage(code, given, tenant) {
    const site = await servePages({ "/": "<!doctype html><title>Shop</title>" });
    await tenant.apply((config) => Object.assign(config, { cors: { origins: [site.url] } }));
    const page = await open(site.url);
    const printed = new Promise((resolve, reject) => {
      page.on("console", (message) => message.type() === "log" && resolve(message.text())).on("pageerror", reject);
    });
    await page.waitForLoadState();
    await page.addScriptTag({ type: "module", content: await forBrowser(code, given) });
    return printed;
  }

  test.each(HEADINGS)("%s runs", (heading) =>
    play(async (given, tenant) => inPage(await snippet("reference/sdk.md", heading), given, tenant)),
  );

  test("a ticket's url opens an EventSource", async () => {
    const { tenant, wire, token, arreio, sessionId } = await openShop(world, steps({ text: "Hello." }));
    const { id: runId } = await arreio.runs.create(sessionId, { input: "Hi." });
    const code = `import { Arreio } from "arreio/client";
      const ticket = await new Arreio({ url, key: token }).tickets.create({ runId });
      new EventSource(ticket.url).addEventListener("run.ended", ({ data }) => console.log(JSON.parse(data).output));`;
    expect(await inPage(code, { url: wire.url, token, runId }, tenant)).toBe("Hello.");
  });
});
