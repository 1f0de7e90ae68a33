import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { until } from "@arreio/testkit";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { withMcp } from "./support/mcp.ts";
import { ask, eventsOf } from "./support/scenes.ts";
import { callThenTell, useWorld } from "./support/world.ts";

const EVERYTHING = createRequire(import.meta.url).resolve("@modelcontextprotocol/server-everything/dist/index.js");
const script = (source) => ["--import", `data:text/javascript,${encodeURIComponent(source)}`];
/** So that `get-env` says which process answered. */
const TELL_PID = script("process.env.PID = process.pid;");
/** It would listen on every interface, and not say which port it got. */
const ON_LOOPBACK = script(`
  import { Server } from "node:net";
  const { listen } = Server.prototype;
  Server.prototype.listen = function () {
    return listen.call(this, 0, "127.0.0.1", () => process.send(this.address().port));
  };`);

const everything = { command: process.execPath, args: [...TELL_PID, EVERYTHING, "stdio"], env: { GIVEN: "yes" } };
const programs = {
  everything,
  brief: { ...everything, idle: "1ms" },
  private: { ...everything, tenants: ["another"] },
  missing: { command: "arreio-has-no-such-program" },
};
const world = useWorld({ ARREIO_MCP_STDIO: JSON.stringify(programs) });

let http;
beforeAll(async () => {
  const child = spawn(process.execPath, [...ON_LOOPBACK, EVERYTHING, "streamableHttp"], {
    env: {},
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  http = { child, url: `http://127.0.0.1:${(await once(child, "message"))[0]}/mcp` };
});
afterAll(() => http.child.kill("SIGKILL"));

/** A tenant whose model makes the call that a message spells out. */
async function scene(keys) {
  const obey = (request) => {
    const [name, input] = JSON.parse(/\[".*\]/.exec(request.messages.find(({ role }) => role === "user").text)[0]);
    return callThenTell({ calls: [{ name: `crm__${name}`, input }] })(request);
  };
  const tenant = await world.tenant(obey, withMcp({ ...keys, tools: {} }));
  const session = await tenant.session();
  const listed = () => tenant.admin.get(`/sessions/${session.id}/tools`);
  async function use(name, input = {}) {
    // A program may take longer to start than a turn waits.
    if (keys.stdio === "everything") await until(async () => !(await listed()).unavailable, 45_000);
    const [{ status, result }] = await eventsOf(
      tenant,
      (await ask(tenant, JSON.stringify([name, input]))).id,
      "tool.finished",
    );
    expect([status, result]).toEqual(["ok", expect.anything()]);
    return result;
  }
  return { tenant, listed, use };
}

const isRunning = (pid) => {
  try {
    return process.kill(Number(pid), 0);
  } catch {
    return false;
  }
};

describe.each([
  ["HTTP", () => ({ url: http.url })],
  ["stdio", () => ({ stdio: "everything" })],
])("over %s", (_name, keys) => {
  test("its tools are usable, and each kind of content comes through", async () => {
    const { tenant, listed, use } = await scene(keys());
    expect(await use("echo", { message: "Olá" })).toBe("Echo: Olá");
    const { data, unavailable } = await listed();
    expect(unavailable).toBeUndefined();
    expect(data.filter(({ name, effect }) => name.startsWith("crm__") && effect === "irreversible")).toHaveLength(12);

    expect(await use("get-structured-content", { location: "Chicago" })).toMatchObject({
      humidity: expect.any(Number),
    });
    expect(await use("trigger-long-running-operation", { duration: 0.2, steps: 2 })).toContain("completed");
    expect((await use("get-resource-links", { count: 1 })).content[1]).toMatchObject({ type: "resource_link" });
    expect((await use("get-resource-reference")).content[1]).toMatchObject({
      type: "resource",
      text: expect.any(String),
    });
    const image = (await use("get-tiny-image")).content.find(({ type }) => type === "image");
    expect(await tenant.ana.get(`/files/${image.file}`)).toMatchObject({ type: "image/png", size: image.bytes });
  });

  test("it keeps its state from one call to the next", async () => {
    const { use } = await scene(keys());
    expect(await use("toggle-simulated-logging")).toMatch(/^Started/);
    expect(await use("toggle-simulated-logging")).toMatch(/^Stopped/);
  });
});

test("each tenant has a process of its own, with a clean environment, until the server closes", async () => {
  const [one, other] = [await scene({ stdio: "everything" }), await scene({ stdio: "everything" })];
  const [first, again, others] = [await one.use("get-env"), await one.use("get-env"), await other.use("get-env")];
  expect([again.PID === first.PID, others.PID === first.PID]).toEqual([true, false]);
  expect(first.GIVEN).toBe("yes");
  expect(process.env.VITEST).toBeDefined();
  expect(first.VITEST).toBeUndefined();

  await world.restart();
  await until(() => ![first.PID, others.PID].some(isRunning));
});

test("a process that has died is started again", async () => {
  const { use } = await scene({ stdio: "everything" });
  const { PID } = await use("get-env");
  process.kill(Number(PID), "SIGKILL");
  await until(() => !isRunning(PID));
  expect((await use("get-env")).PID).not.toBe(PID);
});

test("an idle process is ended", async () => {
  const { PID } = await (await scene({ stdio: "brief" })).use("get-env");
  await until(() => !isRunning(PID));
});

test.each([
  ["private", "The operator has given this tenant no stdio server named private."],
  ["missing", "The operator's program did not start as an MCP server."],
])("the program %s gives no tools", async (stdio, crm) => {
  expect((await (await scene({ stdio })).listed()).unavailable).toEqual({ crm });
});
