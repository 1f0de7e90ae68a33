import { expect, test } from "vitest";
import { config, httpTool, setup } from "./setup.ts";

const input = { type: "object", properties: { id: {}, other: {} } };
const post = { method: "POST", input };
const problems = (keys) =>
  (httpTool.schema.safeParse(config({ input, ...keys })).error?.issues ?? []).map(
    ({ path, message }) => `${path.join(".")} ${message}`,
  );

test.each([
  [{ name: "page[size]" }, 5, "page%5Bsize%5D=5"],
  [{ style: "comma" }, ["a&b", 2], "id=a%26b,2"],
  [{ style: "space" }, ["a", "b"], "id=a%20b"],
  [{ style: "pipe" }, ["a", "b"], "id=a%7Cb"],
  [{ style: "brackets" }, { a: { b: [1] }, none: null }, "id%5Ba%5D%5Bb%5D%5B0%5D=1"],
])("%j is written alike in a query and in a form", async (id, value, pairs) => {
  const { call, requests } = await setup();
  await call({ place: { id } }, { id: value });
  await call({ ...post, body: "form", place: { id } }, { id: value });
  expect(requests).toMatchObject([
    { url: `/orders?${pairs}`, body: "" },
    { url: "/orders", body: pairs, headers: { "content-type": "application/x-www-form-urlencoded" } },
  ]);
});

test.each([
  [{ place: { id: { in: "query" } } }, { url: "/orders?id=1&id=2", body: '{"other":"x"}' }],
  [{ place: { id: { in: "header", name: "X-Id" } } }, { headers: { "x-id": "1,2" }, body: '{"other":"x"}' }],
  [{ place: { id: { in: "body" } } }, { url: "/orders?other=x", body: "[1,2]" }],
  [{ body: "none" }, { url: "/orders?id=1&id=2&other=x", body: "" }],
  [
    { method: "DELETE", body: "json" },
    { url: "/orders", body: '{"id":[1,2],"other":"x"}' },
  ],
])("%j moves the arguments", async (keys, request) => {
  const { call, requests } = await setup();
  await call({ ...post, ...keys }, { id: [1, 2], other: "x" });
  expect(requests).toMatchObject([request]);
});

test.each([
  [{ place: { id: { in: "header" } } }, { id: "a\r\nx-admin: 1" }, "one line of Latin-1"],
  [{ place: { id: { style: "comma" } } }, { id: ["a,b"] }, 'cannot have "," inside an item'],
  [{ place: { id: { style: "brackets" } } }, { id: { "a][b": 1 } }, "has a bracket"],
  [{ place: { id: { in: "header" } }, bind: { id: { expr: "user.id" } } }, { id: null }, "has no value"],
  [{ place: { id: { style: "brackets" } }, bind: { id: { expr: "user.id" } } }, { id: {} }, "has no value"],
  [{ place: { id: { name: "customer" } } }, { Customer: 1 }, "cannot be set"],
  [{ ...post, body: "form", place: { id: { in: "body" } } }, { id: "a=b" }, "must be an object"],
])("with %j, %j is not sent", async (keys, given, words) => {
  const { call, requests } = await setup();
  expect(await call(keys, given)).toEqual({ type: "error", result: expect.stringContaining(words) });
  expect(requests).toEqual([]);
});

test.each([
  [{ body: "json" }, "body must be none for a GET"],
  [{ place: { nope: {} } }, "place.nope is in neither"],
  [{ url: "{vars.erp}/{id}", place: { id: { in: "query" } } }, "place.id already has its place in url"],
  [{ place: { id: { name: "user" } }, bind: { user: "ana" } }, 'same place as the argument "user"'],
  [{ place: { id: { style: "brackets" } }, bind: { "id[user]": "ana" } }, 'same place as the argument "id[user]"'],
  [{ url: "{vars.erp}/a?v=1", place: { id: { name: "v" } } }, 'url sets the query parameter "v"'],
  [{ place: { id: { in: "body" } } }, "cannot be the body of a tool that sends none"],
  [{ ...post, place: { id: { in: "body" } }, bind: { user: "ana" } }, "must say where each bound argument goes"],
  [{ ...post, place: { id: { style: "comma" } } }, "cannot have a style in a JSON body"],
  [{ place: { id: { in: "header", name: "Host" } } }, "is a header that Arreio sets itself"],
  [{ place: { id: { in: "header" } }, headers: { ID: "1" } }, "is a header that headers sets"],
])("%j is refused", (keys, message) => expect(problems(keys)).toEqual([expect.stringContaining(message)]));
