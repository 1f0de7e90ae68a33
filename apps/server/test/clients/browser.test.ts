import { until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { lacksBrowser, serve, useBrowser } from "../support/browser.ts";
import { halfway, shop } from "../support/clients.ts";
import { forBrowser, snippet } from "../support/snippets.ts";
import { startWire } from "../support/wire.ts";
import { useWorld } from "../support/world.ts";

const world = useWorld();

describe.skipIf(lacksBrowser)("the manual's snippets, in Chromium", () => {
  const open = useBrowser();

  /** Runs `code` on a page of another origin than the server's, which it reaches over a wire that can be cut. */
  async function pageWith(code, script?, { isAllowed = true } = {}) {
    let bundle;
    const site = await serve(({ url }, response) =>
      url === "/app.js"
        ? response.setHeader("content-type", "text/javascript").end(bundle)
        : response.setHeader("content-type", "text/html").end('<body><script type="module" src="/app.js"></script>'),
    );
    const origins = isAllowed ? [site.url] : [];
    const tenant = await shop(world, (config) => Object.assign(config, { cors: { origins } }), script);
    const [wire, session] = await Promise.all([startWire(world), tenant.session()]);
    bundle = await forBrowser(code, { url: wire.url, token: tenant.token, sessionId: session.id });
    const page = await open(site.url);
    const shows = (text) => until(async () => (await page.innerText("body")).includes(text));
    return { tenant, session, wire, page, shows };
  }

  test("useChat goes through a call, an approval and two reloads", async () => {
    const { script, release } = halfway();
    const mount = `import { createRoot } from "react-dom/client";
      createRoot(document.body).render(<Chat id="chat-1" />);`;
    const { tenant, page, shows } = await pageWith((await snippet("clients.md", "AI SDK")) + mount, script);
    await page.fill("input", "Refund order 7.");
    await page.press("input", "Enter");
    await shows("Approve: Refund order 7");

    await page.reload();
    await page.click("button");
    await shows("First half,");
    await page.reload();
    await shows("First half,");
    release();
    await shows("First half, second half.");
    expect([tenant.posts(), tenant.model.requests.length]).toEqual([["/orders/7/refund"], 2]);
  });

  test("an EventSource follows a session through an approval and a cut, with no token in its URL", async () => {
    const { script, release } = halfway();
    const { tenant, session, wire, page, shows } = await pageWith(
      await snippet("reference/streams.md", "EventSource"),
      script,
    );
    const { waitingFor } = await session.say("Refund order 7.");
    await tenant.ana.post(`/approvals/${waitingFor[0].id}/decision`, { approved: true });
    await shows("First half,");

    const reconnect = page.waitForRequest(/ticket=/);
    wire.cut();
    release();
    await shows("second half.");
    expect(await page.innerText("body")).toBe("First half, second half.");
    expect((await reconnect).url()).not.toContain(tenant.token);
  });

  test("a WebSocket starts a run and approves its call", async () => {
    const code = `globalThis.confirm = (text) => !document.body.append(text, ": ");\n${await snippet("reference/streams.md", "WebSocket")}`;
    const { tenant, shows } = await pageWith(code);
    await shows("Refund order 7: Refunded.");
    expect(tenant.posts()).toEqual(["/orders/7/refund"]);
  });

  test("a page of an origin that is not listed cannot open a socket, even with a ticket", async () => {
    const { tenant, wire, page } = await pageWith("", undefined, { isAllowed: false });
    const address = wire.url.replace("http", "ws") + (await tenant.ana.post("/tickets", {})).path;
    const outcome = page.evaluate(
      (url) =>
        new Promise((resolve) => Object.assign(new WebSocket(url), { onopen: resolve, onerror: resolve })).then(
          ({ type }) => type,
        ),
      address,
    );
    expect(await outcome).toBe("error");
  });
});
