import { request } from "node:http";
import { until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { mint, studio } from "./support/artifacts.ts";
import { lacksBrowser, serve, servePages, useBrowser } from "./support/browser.ts";
import { ON_CLICK, ON_LOAD } from "./support/ways-out.ts";
import { useWorld } from "./support/world.ts";

const PATIENCE_MS = 45_000;
const BUTTON = '<button id="go">Go</button>';

const CHART = `<!doctype html>
<html lang="en">
<head><style>body { font-family: sans-serif }</style></head>
<body>
  <label>Year <select id="year"><option>2024</option><option>2025</option></select></label> <output></output>
  <div style="height: 500px"><canvas id="sales"></canvas></div>
  <script type="module">
    const datasets = [{ label: "Sales", backgroundColor: "#0000ff" }];
    const options = { animation: false, maintainAspectRatio: false, scales: { y: { max: 100 } } };
    const chart = new Chart("sales", { type: "bar", data: { datasets }, options });
    year.onchange = async () => {
      try {
        const { rows } = await arreio.query("sales", { year: Number(year.value) });
        chart.data.labels = rows.map(([region]) => region);
        datasets[0].data = rows.map(([, total]) => total);
        chart.update();
        document.querySelector("output").textContent = "Drawn for " + year.value;
      } catch (error) {
        document.querySelector("output").textContent = error.code;
      }
    };
    year.onchange();
  </script>
</body>
</html>`;

describe.skipIf(lacksBrowser)("in Chromium", { timeout: 120_000 }, () => {
  const world = useWorld();
  const open = useBrowser();

  /** The artifact's frame, once its page has been read up to `selector`. */
  async function frameOf(page, selector = "h1") {
    const frame = await (await page.waitForSelector("iframe")).contentFrame();
    await frame.waitForSelector(selector, { state: "attached" });
    return frame;
  }

  /**
   * Presses the button with a user's activation. The press may end the frame or its process, and whatever waits for an
   * answer from that frame, as a mouse's click does, may then wait for ever. So the host page is what sets it off.
   */
  async function pressGo(frame) {
    const isActivated = await frame.evaluate(() => {
      addEventListener("message", ({ data }) => data === "go" && go.click());
      return navigator.userActivation.isActive;
    });
    expect(isActivated).toBe(true);
    await frame.page().evaluate(() => void setTimeout(() => frames[0].postMessage("go", "*")));
  }

  /** The server as a browser meets it that knows neither Connection-Allowlist nor Sec-Fetch-Dest. */
  function asOlderBrowser() {
    return serve((incoming, outgoing) => {
      const { "sec-fetch-dest": _, ...headers } = incoming.headers;
      const forwarded = request(world.url + incoming.url, { method: incoming.method, headers }, (answer) => {
        const { "connection-allowlist": _, ...headers } = answer.headers;
        answer.pipe(outgoing.writeHead(answer.statusCode, headers));
      });
      incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
    });
  }

  describe("a page reaches nothing", () => {
    /** A page that tries each way, each against a listener of its own. */
    async function attempt(ways, publish) {
      const listeners = await Promise.all(Object.keys(ways).map(async (name) => ({ name, site: await serve() })));
      const pieces = listeners.map(({ name, site }) => ways[name](`${site.url}/out`));
      const page = await open(
        await publish(`${BUTTON}${pieces.join("")}<script type="module">go.dataset.ran = ""</script>`),
      );
      const frame = await frameOf(page, "[data-ran]");
      await pressGo(frame);
      return (hasReached) => listeners.filter(({ site }) => hasReached(site)).map(({ name }) => name);
    }

    test.each([
      [Object.keys(ON_LOAD).join(", "), ON_LOAD],
      ...Object.entries(ON_CLICK).map(([name, way]) => [name, { [name]: way }]),
    ])("by %s", async (_name, ways) => {
      const t = await studio(world);
      const older = await asOlderBrowser();
      const publish = async (html) => (await t.publish({ html })).url;
      const contained = await attempt(ways, publish);
      const byPolicyAlone = await attempt(ways, async (html) => (await publish(html)).replace(world.url, older.url));

      // The control starts last, so the others have had longer than it needs.
      const free = await attempt(
        ways,
        async (html) => (await servePages({ "/": '<iframe src="/a"></iframe>', "/a": html })).url,
      );
      await expect
        .poll(() => free(({ connections }) => connections), { timeout: PATIENCE_MS })
        .toEqual(Object.keys(ways));
      const requesting = Object.keys(ways).filter((name) => !/WebRTC|preconnect/.test(name));
      await expect.poll(() => free(({ requests }) => requests.length), { timeout: PATIENCE_MS }).toEqual(requesting);

      expect(contained(({ connections }) => connections)).toEqual([]);
      expect(byPolicyAlone(({ requests }) => requests.length)).toEqual([]);
    });

    test("on the server itself, and is closed if it tries to leave", async () => {
      const t = await studio(world);
      const older = await asOlderBrowser();
      const { url } = await t.publish({
        html: `${BUTTON}<script>go.onclick = () => location = "/healthz?data"</script>`,
      });
      for (const address of [url.replace(world.url, older.url), url]) {
        const page = await open(address);
        await pressGo(await frameOf(page, "#go"));
        await page.getByText("tried to go to another address").waitFor();
        expect(page.frames()).toHaveLength(1);
      }
      expect(older.requests.filter((path) => path.startsWith("/healthz"))).toEqual([]);
    });
  });

  test("a page has no storage, no cookies and nothing of its host, in a frame or opened directly", async () => {
    const probe = () => {
      const attempts = {
        cookie: () => document.cookie,
        localStorage: () => localStorage.length,
        sessionStorage: () => sessionStorage.length,
        indexedDB: () => indexedDB.open("a"),
        caches: () => caches.keys(),
        serviceWorker: () => navigator.serviceWorker.controller,
        ...(parent !== window && { hostDom: () => parent.document.title, hostAddress: () => parent.location.href }),
      };
      const works = ([, attempt]) => {
        try {
          attempt();
          return true;
        } catch {
          return false;
        }
      };
      return {
        origin,
        referrer: document.referrer,
        reached: Object.entries(attempts)
          .filter(works)
          .map(([name]) => name),
      };
    };
    const t = await studio(world);
    const { url, frameUrl } = await mint(t.ana, (await t.publish()).id);
    const NOTHING = { origin: "null", referrer: "", reached: [] };

    const free = await servePages({ "/": '<iframe src="/a"></iframe>', "/a": "<h1>Free</h1>" });
    expect((await (await frameOf(await open(free.url))).evaluate(probe)).reached).toHaveLength(8);
    expect(await (await frameOf(await open(url))).evaluate(probe)).toEqual(NOTHING);

    expect(await (await open(frameUrl)).textContent("p")).toBe("This page is shown only in a frame.");
    const direct = await open(frameUrl.replace(world.url, (await asOlderBrowser()).url));
    await direct.waitForSelector("h1");
    expect(await direct.evaluate(probe)).toEqual(NOTHING);
  });

  test("a chart draws from a bridged query, and again when the viewer picks another year", async () => {
    const t = await studio(world);
    const rows = (scale) =>
      Object.entries({ North: 10, South: 40, West: 25 }).map(([region, total]) => [region, total * scale]);
    t.erp.handler = ({ body }) => ({ body: { rows: rows(body.params[0] - 2023) } });
    const params = { year: { type: "number", default: 2024 } };
    const queries = { sales: { tool: "search", input: { params: [{ $param: "year" }] }, params } };
    const { id, url } = await t.publish({ title: "Sales by region", html: CHART, queries });
    const bluePixels = (frame) =>
      frame.$eval("canvas", (canvas) => {
        const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
        return new Uint32Array(data.buffer).filter((pixel) => pixel === 0xffff0000).length;
      });

    const live = await frameOf(await open((await mint(t.ana, id)).url), "text=Drawn for 2024");
    const drawn = await bluePixels(live);
    await live.selectOption("select", "2025");
    await live.waitForSelector("text=Drawn for 2025");
    expect((await bluePixels(live)) / drawn).toBeCloseTo(2, 1);

    const host = await open(url);
    const snapshot = await frameOf(host, "text=Drawn for 2024");
    expect((await bluePixels(snapshot)) / drawn).toBeCloseTo(1, 1);
    await snapshot.selectOption("select", "2025");
    await snapshot.waitForSelector("text=snapshot_only");
    expect(await host.getByRole("alert").textContent()).toContain("This link is a snapshot.");
    expect(t.erp.requests.map(({ body }) => body.params)).toEqual([[2024], [2024], [2025]]);
  });

  test("the bridge is checked at both ends, and the host hears only its own frame", async () => {
    const t = await studio(world);
    const host = await open(
      (await mint(t.ana, (await t.publish({ html: '<h1>A</h1><iframe srcdoc="<h2>B</h2>"></iframe>' })).id)).url,
    );
    const frame = await frameOf(host);
    const nested = await frameOf(frame, "h2");
    const sent = [];
    host.on("request", (request) => request.method() === "POST" && sent.push(request.postDataJSON().params));

    const refusals = await frame.evaluate(() => {
      const asked = [["other"], ["order", { tool: "refund" }], ["order", { id: new Date() }], ["order", { id: NaN }]];
      return Promise.all(asked.map((call) => arreio.query(...call).catch(({ code }) => code)));
    });
    expect(refusals).toEqual(["not_found", "invalid_request", "invalid_request", "invalid_request"]);

    await nested.evaluate(() =>
      top.postMessage({ type: "arreio.query", id: 1, name: "order", params: { id: "1" } }, "*"),
    );
    const replies = await frame.evaluate(async () => {
      const ask = (fields) => parent.postMessage({ type: "arreio.query", name: "order", params: {}, ...fields }, "*");
      const heard = [];
      addEventListener("message", ({ data }) => data.code && heard.push([data.id, data.code]));
      parent.postMessage(null, "*");
      ask({ id: "not a number" });
      ask({ id: 2, name: "../../../sessions" });
      ask({ id: 3, params: { id: { $param: "id" } } });
      ask({ id: 4, params: null });
      await arreio.query("order", { id: "5" });
      return heard;
    });
    expect(replies).toEqual([
      [2, "not_found"],
      [3, "invalid_request"],
      [4, "invalid_request"],
    ]);
    expect(sent).toEqual([{ id: "5" }]);
    expect(await frame.evaluate(() => arreio.query("order", { id: 5 }).catch(({ message }) => message))).toBe(
      "params.id: must be a string",
    );
  });

  test("an app on one of the tenant's origins can frame the link, or be the host itself", async () => {
    const t = await studio(world);
    const html = `<script>arreio.query("order").then(({ path }) => document.body.append(path))</script><body>`;
    const { url, frameUrl } = await mint(t.ana, (await t.publish({ html })).id);
    const pages = {
      "/framing": `<iframe src="${url}"></iframe>`,
      "/hosting": `<script>
        onmessage = ({ source, data }) => source.postMessage({ type: "arreio.result", id: data.id, result: { path: data.name + "!" } }, "*")
        </script><iframe sandbox="allow-scripts" src="${frameUrl}"></iframe>`,
    };
    const [app, stranger] = [await servePages(pages), await servePages(pages)];
    await t.apply((config) => {
      config.cors = { origins: [app.url] };
    });

    await frameOf(await frameOf(await open(`${app.url}/framing`), "header"), "text=orders/7");
    await frameOf(await open(`${app.url}/hosting`), "text=order!");
    for (const path of Object.keys(pages)) {
      const page = await open(stranger.url + path);
      await until(() => page.frames()[1]?.url().startsWith("chrome-error:"), PATIENCE_MS);
    }
    expect(t.erp.requests).toHaveLength(2);
  });
});
