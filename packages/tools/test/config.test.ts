import { checkConfig, configSchema, toolBase } from "@arreio/core";
import { expect, test } from "vitest";
import { z } from "zod";
import { tools } from "../src/index.ts";
import { config, httpTool } from "./setup.ts";

const schema = configSchema([httpTool.schema]);
const problems = (keys) =>
  (schema.safeParse({ tools: { t: config(keys) } }).error?.issues ?? []).map(
    ({ path, message }) => `${path.slice(2).join(".")} ${message}`,
  );

test.each([
  { url: "https://erp.example.com/orders/{id}" },
  { url: "https://erp.example.com" },
  { url: "{vars.erp}" },
  { url: "{vars.erp}?id={id}&at={vars.region}" },
  { url: "https://{vars.shop}.example.com:{vars.port}/a%20b/{id}.json" },
  { url: "{vars.erp}/{customer}", bind: { customer: { expr: "user.id" } } },
  { url: "{vars.erp}/orders?id=1", method: "POST" },
  { headers: { Authorization: { secret: "erp", prefix: "Bearer " }, "X-Version": 2, "x-user": { expr: "user.id" } } },
])("%j is accepted", (keys) => expect(problems(keys)).toEqual([]));

test.each([
  [{ url: "https://erp.example.com/{order}" }, "url has {order}, which is in neither input.properties nor bind"],
  [{ url: "https://{id}.example.com/" }, "url cannot have the argument {id} in its host"],
  [{ url: "https://example.com{id}" }, "url cannot have the argument {id} in its host"],
  [{ url: "https://example.com:{id}/" }, "url cannot have the argument {id} in its host or port"],
  [{ url: "https:///{id}/" }, "url must start with"],
  [{ url: "{id}://example.com" }, "url must start with"],
  [{ url: "{id}/orders" }, "url must start with"],
  [{ url: "{vars.erp}{id}" }, "url must start with"],
  [{ url: "ftp://example.com" }, "url must start with"],
  [{ url: "https://me:hunter2@example.com" }, "url cannot hold a user name"],
  [{ url: "https://example.com:99999" }, "url has a host or port that is not valid"],
  [{ url: "{vars.erp}/{id" }, "url has a brace"],
  [{ url: "{vars.erp}/{{id}}" }, "url has a brace"],
  [{ url: "{vars.erp}/%{id}" }, "url has a % that starts no escape"],
  [{ url: "{vars.erp}/a#{id}" }, "url cannot hold a #"],
  [{ url: "{vars.erp}/a?{id}" }, "url cannot have the argument {id} in the name of a query parameter"],
  [{ url: "{vars.erp}/a?b=c&x{id}=1" }, "url cannot have the argument {id} in the name of a query parameter"],
  [{ url: "{vars.erp}/a?ID=1" }, 'url sets the query parameter "id"'],
  [{ url: { "vars.erp": null } }, "url must be a string; in YAML, quote"],
  [{ method: "get" }, "method must be one of GET, POST, PUT, PATCH, DELETE"],
  [{ headers: { "a b": "c" } }, "headers.a b is not a valid header name"],
  [{ headers: { Host: "c" } }, "headers.Host is a header that Arreio sets itself"],
  [{ headers: { a: "1", A: "2" } }, "headers.A is the same header as a"],
  [{ headers: { a: "b\r\nc: d" } }, "headers.a must be a number, a boolean or one line"],
  [{ headers: { a: ["b"] } }, "headers.a must be a number, a boolean or one line"],
  [{ header: {} }, "Unrecognized key"],
])("%j is refused", (keys, message) => expect(problems(keys)).toEqual([expect.stringContaining(message)]));

test("the type has a JSON Schema", () => {
  expect(z.toJSONSchema(httpTool.schema, { io: "input" }).required).toEqual(expect.arrayContaining(["method", "url"]));
});

test("escalate is a valid tool, and stops the run", async () => {
  const { run, contained: _, ...keys } = tools.builtIns.escalate;
  const document = { ...schema.parse({}), tools: { escalate: toolBase.parse({ type: "built-in", ...keys }) } };
  expect(checkConfig(document, { tools: {}, models: {}, isPriced: () => true })).toEqual([]);
  expect(await run({ input: { reason: "Asked for a person." } })).toMatchObject({ type: "ok", stop: "escalated" });
});
