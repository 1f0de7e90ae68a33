import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { evaluate, isExpression, isSecret } from "@arreio/core";
import { createHttp } from "@arreio/egress";
import { onTestFinished } from "vitest";
import { tools } from "../src/index.ts";

export const [httpTool] = tools.toolTypes;

export function config(keys) {
  const input = { type: "object", properties: { id: {} } };
  return { type: "http", description: "d", effect: "read", method: "GET", url: "{vars.erp}/orders", input, ...keys };
}

/** A target on loopback, and a way to call a tool against it. Every name resolves to it, and no other port is allowed. */
export async function setup(handle = (_request, response, _seen) => response.end("fine")) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const seen = { method, url, headers, body: await text(request) };
    requests.push(seen);
    handle(request, response, seen);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  const http = createHttp({ allow: [`erp.test:${port}`], resolve: async () => ["127.0.0.1"] });
  const runner = httpTool.start({});
  onTestFinished(async () => {
    await runner.close();
    server.close().closeAllConnections();
    await http.close();
  });

  const erp = `http://erp.test:${port}`;
  const call = (
    keys,
    input = {},
    { vars = {}, secrets = { erp: "hunter2\n" }, signal = new AbortController().signal, ...more } = {},
  ) => {
    const resolve = (value) => {
      if (!isSecret(value)) return isExpression(value) ? evaluate(value.expr, { input }) : value;
      if (!(value.secret in secrets)) throw new Error(`The secret "${value.secret}" is not set.`);
      return `${value.prefix ?? ""}${secrets[value.secret]}`;
    };
    const spec = httpTool.schema.parse(config(keys));
    const tenant = { uid: "acme" };
    return runner.run({ id: "call_1", spec, input, vars: { erp, ...vars }, resolve, signal, http, tenant, ...more });
  };
  return { call, requests, erp, port, http };
}
