import { once } from "node:events";
import { createServer } from "node:http";
import { createHttp } from "@arreio/egress";
import { afterAll } from "vitest";

const MIB = 1024 * 1024;
export const LIMITS = {
  timeMs: 240_000,
  memoryBytes: 256 * MIB,
  outputBytes: 10_000,
  workspaceBytes: MIB,
  workspaceFiles: 10,
};

export function jobOf(language, code, { limits = {}, files = {}, ...rest } = {}) {
  return {
    language,
    code,
    workspace: new Map(Object.entries(files).map(([path, content]) => [path, Buffer.from(content)])),
    limits: { ...LIMITS, ...limits },
    reads: { names: [], call: () => Promise.reject(new Error("A machine makes no reads.")) },
    signal: new AbortController().signal,
    ...rest,
  };
}

export function textsOf({ workspace }) {
  return Object.fromEntries([...workspace].map(([path, content]) => [path, content.toString()]));
}

export function operatorHttp() {
  const http = createHttp({ allow: "all" });
  afterAll(() => http.close());
  return http;
}

/** A repository on the loopback address. `pages` has a reply, or a handler, for each path. */
export async function stubRepository(authorization?) {
  const stub = { url: "", pages: {}, requests: [] };
  const server = createServer((request, response) => {
    const { method, url, headers } = request;
    stub.requests.push({ method, url, headers });
    if (headers.authorization !== authorization) return response.writeHead(401).end();
    const page = stub.pages[url] ?? { status: 404 };
    if (typeof page === "function") return page(request, response);
    const { status = 200, body = "", ...others } = page;
    response.writeHead(status, { "content-length": Buffer.byteLength(body), ...others }).end(body);
  });
  afterAll(() => {
    server.close();
    server.closeAllConnections();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(stub, { url: `http://127.0.0.1:${server.address().port}` });
}

export const html = (body) => ({ "content-type": "text/html; charset=utf-8", body });
export const basic = (credentials) => `Basic ${Buffer.from(credentials).toString("base64")}`;
