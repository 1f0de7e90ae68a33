import { once } from "node:events";
import { existsSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, onTestFinished } from "vitest";

const executablePath =
  process.env.TEST_CHROMIUM ||
  process.env.PATH.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);

/** In CI, a missing browser fails the tests in place of skipping them. */
export const lacksBrowser = !executablePath && !process.env.CI;

const ARGS = ["--disable-gpu", "--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];

export function launchOptions() {
  if (!executablePath) throw new Error("These tests need chromium on the PATH, or TEST_CHROMIUM.");
  return { executablePath, args: ARGS };
}

/** One Chromium for a test file, with an ordinary profile: a private one makes no connections ahead of need. */
export function useBrowser() {
  let context;
  beforeAll(async () => {
    context = await chromium.launchPersistentContext("", launchOptions());
  });
  afterAll(() => context?.close());

  return async function open(url) {
    const page = await context.newPage();
    onTestFinished(() => page.close());
    await page.goto(url, { waitUntil: "commit" });
    return page;
  };
}

/** No tab is then in the middle of a navigation when it is closed, which can hang. */
const noContent = (_request, response) => response.writeHead(204).end();

/** A server on loopback that lasts for one test, and counts even connections that bring no request. */
export async function serve(handler = noContent) {
  const server = createServer(handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  const site = { url: `http://127.0.0.1:${server.address().port}`, connections: 0, requests: [] };
  server.on("connection", () => site.connections++);
  server.on("request", ({ url }) => site.requests.push(url));
  server.on("upgrade", ({ url }, socket) => site.requests.push(url) && socket.destroy());
  onTestFinished(() => server.close().closeAllConnections());
  return site;
}

export function servePages(pages) {
  return serve(({ url }, response) => response.setHeader("content-type", "text/html").end(pages[url]));
}
