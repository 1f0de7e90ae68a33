import { beforeEach, describe, expect, it } from "vitest";
import { PackageProxy, PROXY_BOUNDS } from "../../src/vm/proxy.ts";
import { Repositories } from "../../src/vm/repositories.ts";
import { vmSettings } from "../../src/vm/settings.ts";
import { basic, html, operatorHttp, stubRepository } from "./support.ts";

const http = operatorHttp();
const index = await stubRepository(basic("reader:p@ss,word"));
const files = await stubRepository();
const other = await stubRepository();
const secured = index.url.replace("//", "//reader:p%40ss%2Cword@");
const listed = (list) => new Repositories(vmSettings.parse({ ARREIO_VM_REPOSITORIES: list }).repositories);
const repositories = listed(`${secured}/simple, ${files.url}/packages/`);
const [INDEX, FILES] = repositories.ports;

function proxyWith(bounds = {}, list = repositories) {
  const proxy = new PackageProxy(list, http, { ...PROXY_BOUNDS, ...bounds });
  return async (port, path, method = "GET", signal = new AbortController().signal) => {
    const chunks = [];
    const reply = await proxy.serve({ port, method, path }, async (chunk) => void chunks.push(chunk), signal);
    return { ...reply, body: Buffer.concat(chunks).toString() };
  };
}

beforeEach(() => {
  for (const stub of [index, files, other]) Object.assign(stub, { pages: {}, requests: [] });
});

describe("the proxy for packages", () => {
  it("reads a listed repository with its credentials, which the guest never sees", async () => {
    index.pages["/simple/a/"] = { ...html(`<a href="${secured}/simple/a/a.whl">`), "set-cookie": "session=1" };
    expect(repositories.index).toBe(`http://127.0.0.1:${INDEX}/simple/`);
    expect(await proxyWith()(INDEX, "/simple/a/")).toEqual({
      status: 200,
      headers: { "content-type": "text/html; charset=utf-8" },
      body: `<a href="http://127.0.0.1:${INDEX}/simple/a/a.whl">`,
    });
  });

  it("points links to listed hosts at the guest's ports, and leaves the rest of a page alone", async () => {
    const page = (origin, bare) =>
      `<a href="${origin}/packages/a.whl#sha256=0">é</a> <a href='${bare}/packages/b.whl'> <a href="../c.whl"> ${other.url}/d`;
    index.pages["/simple/a/"] = html(page(files.url, files.url.replace("http:", "")));
    const inside = `http://127.0.0.1:${FILES}`;
    expect((await proxyWith()(INDEX, "/simple/a/")).body).toBe(page(inside, inside));
  });

  it("passes a file on unchanged, and for HEAD only its size", async () => {
    const body = `${files.url}/packages/ `.repeat(10_000);
    files.pages["/packages/a-1%2Bcpu.whl?v=1"] = { body };
    const get = proxyWith();
    expect(await get(FILES, "/packages/a-1%2Bcpu.whl?v=1")).toMatchObject({ status: 200, body });
    expect(await get(FILES, "/packages/a-1%2Bcpu.whl?v=1", "HEAD")).toMatchObject({
      status: 200,
      headers: { "content-length": `${body.length}` },
      body: "",
    });
  });

  it.each([
    "/admin",
    "/simple-private/a/",
    "/packages/a.whl",
    "/simple/../admin",
    "/simple/%2e%2E/admin",
    "/simple/..\\admin",
    "/simple/.\t./admin",
    "/simple/..%2Fadmin",
    "/simple/..%5cadmin",
    "/simple/%252e%252e/admin",
    "/simple/..;/admin",
    "/simple/%u002e%u002e/admin",
    "/simple/a%00",
    `${other.url}/simple/`,
    `${other.url.replace("http:", "")}/simple/`,
    `${other.url.replace("http://", "@")}/simple/`,
    "",
  ])("sends nothing for the path %j", async (path) => {
    expect(await proxyWith()(INDEX, path)).toMatchObject({ status: 403, problem: expect.stringContaining("lists") });
    expect([...index.requests, ...other.requests]).toEqual([]);
  });

  it.each(["POST", "PUT", "DELETE", "CONNECT", "get"])("sends nothing for %s", async (method) => {
    expect(await proxyWith()(INDEX, "/simple/", method)).toMatchObject({ status: 405 });
    expect(index.requests).toEqual([]);
  });

  it("says so when nothing is listed for a port", async () => {
    const problem = "This server lists no package repository for that request.";
    expect(await proxyWith()(FILES + 1, "/simple/")).toMatchObject({ status: 403, problem });
    expect(await proxyWith({}, listed(""))(INDEX, "/a/")).toMatchObject({ status: 403, problem });
  });

  it("hands back a redirect that stays inside, and sends one repository's credentials to no other", async () => {
    index.pages["/simple/A"] = { status: 301, location: "a/" };
    index.pages["/simple/a.whl"] = { status: 302, location: `${files.url}/packages/a.whl?signed=1` };
    const get = proxyWith();
    expect((await get(INDEX, "/simple/A")).headers).toEqual({ location: `http://127.0.0.1:${INDEX}/simple/a/` });
    expect((await get(INDEX, "/simple/a.whl")).headers).toEqual({
      location: `http://127.0.0.1:${FILES}/packages/a.whl?signed=1`,
    });
    await get(FILES, "/packages/a.whl?signed=1");
    expect(files.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  it.each(["/admin", "../admin", `${other.url}/simple/`])("refuses a redirect to %s", async (location) => {
    index.pages["/simple/a"] = { status: 302, location };
    expect(await proxyWith()(INDEX, "/simple/a")).toEqual({
      status: 403,
      problem: `${new URL(location, `${index.url}/simple/`)} is outside the package repositories that this server lists.`,
      body: "",
    });
    expect([...index.requests, ...other.requests]).toHaveLength(1);
  });

  it.each([
    [400, 403],
    [401, 403],
    [404, 404],
    [500, 502],
  ])("keeps back the page of a %i, which may quote the request", async (status, told) => {
    index.pages["/simple/a/"] = (request, response) => response.writeHead(status).end(request.headers.authorization);
    expect(await proxyWith()(INDEX, "/simple/a/")).toMatchObject({ status: told, body: "" });
  });

  it("bounds a job's requests", async () => {
    const get = proxyWith({ requests: 2 });
    const statuses = [];
    for (const path of ["/simple/a/", "/admin", "/simple/a/"]) statuses.push((await get(INDEX, path)).status);
    expect(statuses).toEqual([404, 403, 429]);
    expect(index.requests).toHaveLength(1);
  });

  it("bounds a job's bytes, and a page's, even if the body never ends", async () => {
    files.pages["/packages/a.whl"] = { body: "x".repeat(600) };
    files.pages["/packages/b.whl"] = (_, response) => response.write("x".repeat(600));
    files.pages["/packages/"] = (_, response) => response.setHeader("content-type", "text/html").write("x".repeat(600));
    const get = proxyWith({ bytes: 1000 });
    expect((await get(FILES, "/packages/a.whl")).status).toBe(200);
    expect(await get(FILES, "/packages/b.whl")).toMatchObject({ status: 429, body: "" });
    expect((await get(FILES, "/packages/a.whl")).status).toBe(429);
    expect(files.requests).toHaveLength(2);
    expect(await proxyWith({ pageBytes: 500 })(FILES, "/packages/")).toMatchObject({ status: 403, body: "" });
  });

  it("does not pass off a broken or stopped download as whole", async () => {
    const stop = new AbortController();
    files.pages["/packages/a.whl"] = (_, response) => response.write("x", () => response.destroy());
    files.pages["/packages/b.whl"] = (_, response) => response.write("x", () => stop.abort());
    expect((await proxyWith()(FILES, "/packages/a.whl")).status).toBe(502);
    expect((await proxyWith()(FILES, "/packages/b.whl", "GET", stop.signal)).status).toBe(502);
  });
});

describe("the microVM's settings", () => {
  it("list no repository, and give a tenant half the machines", () => {
    expect(vmSettings.parse({})).toMatchObject({ accel: "auto", repositories: [], machines: 4, machinesPerTenant: 2 });
    expect(vmSettings.parse({ ARREIO_VM_MACHINES: "1" }).machinesPerTenant).toBe(1);
  });

  it.each([
    ["ARREIO_VM_REPOSITORIES", "secret.example/simple"],
    ["ARREIO_VM_REPOSITORIES", "ftp://me:secret@index.example/"],
    ["ARREIO_VM_REPOSITORIES", "https://index.example/?token=secret"],
    ["ARREIO_VM_ACCEL", "secret"],
    ["ARREIO_VM_MACHINES", "0"],
    ["ARREIO_VM_MEMORY_MB", "1G"],
  ])("refuse %s=%s, without quoting it", (name, value) => {
    const { issues } = vmSettings.safeParse({ [name]: value }).error;
    expect(issues.map(({ path }) => path[0])).toEqual([name]);
    expect(issues[0].message).toMatch(/^must be (?!.*secret)/);
  });
});
