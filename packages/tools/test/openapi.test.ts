import { validatorFor } from "@arreio/core";
import yaml from "js-yaml";
import { describe, expect, test } from "vitest";
import { importOpenApi } from "../src/openapi/import.ts";
import { setup } from "./setup.ts";

const STRING = { type: "string" };
const LIST = { type: "array", items: STRING };
const ref = (name) => ({ $ref: `#/components/schemas/${name}` });
const object = (properties, required?) => ({ type: "object", properties, required });
const bodyOf = (schema, type = "application/json", more = {}) => ({
  requestBody: { required: true, content: { [type]: { schema, ...more } } },
});
const parameter = (where, name, more = {}) => ({ in: where, name, schema: STRING, ...more });

function read(text, options = {}) {
  const result = importOpenApi("spec.yaml", Buffer.from(text), { reserved: ["sleep"], ...options });
  const tools = yaml.load(result.yaml).tools ?? {};
  return { ...result, tools, tool: Object.values(tools)[0] };
}

function imported(paths, top = {}, options = {}) {
  const servers = [{ url: "https://shop.test/v1" }];
  const version = top.swagger ? {} : { openapi: "3.0.3", servers };
  return read(JSON.stringify({ ...version, info: { title: "Shop" }, paths, ...top }), options);
}

const post = (operation, top?, options?) => imported({ "/a": { post: operation } }, top, options);

/** The request that a tool makes of arguments that fit its input. */
async function sent(tool, input) {
  expect(validatorFor({ ...tool.input, additionalProperties: false })(input)).toBeUndefined();
  const { call, requests } = await setup();
  await call({ ...tool, url: tool.url.replace("https://shop.test", "{vars.erp}") }, input);
  return requests[0];
}

test("a GET is a read, and anything else is irreversible and needs an approval", () => {
  const { tools } = imported({ "/a": { get: {}, post: {}, put: {}, patch: {}, delete: {} } });
  const gated = ["irreversible", { by: ["admin"] }];
  expect(Object.values(tools).map(({ effect, approval }) => [effect, approval])).toEqual([
    ["read", undefined],
    ...[gated, gated, gated, gated],
  ]);
});

test("names are valid and unique, and the same whichever operations are picked", () => {
  const long = "a".repeat(70);
  const ids = ["getHTTPStatus", "get-http-status", "Criar cotação", "注文", undefined, "sleep", `${long}1`, `${long}2`];
  const paths = Object.fromEntries(ids.map((operationId, index) => [`/p${index}`, { get: { operationId } }]));
  const names = Object.keys(imported(paths).tools);
  const shortened = expect.stringMatching(/^a{57}_[\w-]{6}$/);
  expect(names).toEqual([
    ...["get_http_status", "get_http_status_2", "criar_cotacao", "get_p3", "get_p4", "sleep_2"],
    ...[shortened, shortened],
  ]);
  const picked = imported(paths, {}, { operations: ["get-http-status", "GET /p4"], prefix: "shop" });
  expect(Object.keys(picked.tools)).toEqual(["shop_get_http_status_2", "shop_get_p4"]);
});

test("tags pick operations, and a filter that picks none is an error", () => {
  const paths = { "/a": { get: { tags: ["Orders"] }, put: { tags: ["Admin"] } } };
  expect(Object.keys(imported(paths, {}, { tags: ["orders"] }).tools)).toEqual(["get_a"]);
  expect(() => imported(paths, {}, { tags: ["x"] })).toThrow('the tag "x". The tags are "Orders", "Admin".');
  expect(() => imported(paths, {}, { operations: ["x"] })).toThrow('No operation is "x".');
});

describe("arguments", () => {
  test("of one name reach the path, the query, a header and the body", async () => {
    const shared = [parameter("path", "id"), parameter("query", "id", { schema: { type: "boolean" } })];
    const parameters = [parameter("query", "id"), parameter("header", "id"), parameter("query", "$top")];
    const put = { parameters, ...bodyOf(object({ id: STRING })) };
    const { tool } = imported({ "/a/{id}": { parameters: shared, put } });
    expect(await sent(tool, { id: "p", query_id: "q", header_id: "h", body_id: "b", top: "1" })).toMatchObject({
      url: "/v1/a/p?id=q&%24top=1",
      headers: { id: "h" },
      body: '{"id":"b"}',
    });
  });

  test.each([
    [{ schema: LIST }, { q: ["a", "b"] }, "q=a&q=b"],
    [{ schema: LIST, explode: false }, { q: ["a", "b"] }, "q=a,b"],
    [{ schema: LIST, style: "pipeDelimited" }, { q: ["a", "b"] }, "q=a%7Cb"],
    [{ schema: object({ a: STRING }) }, { a: "1" }, "a=1"],
    [{ schema: object({ a: STRING }), style: "deepObject" }, { q: { a: "1" } }, "q%5Ba%5D=1"],
    [{ content: { "application/json": { schema: object({}) } } }, { q: {} }, "q=%7B%7D"],
  ])("follow the style of %j", async (keys, input, query) => {
    const { tool } = post({ parameters: [parameter("query", "q", keys)] });
    expect(await sent(tool, input)).toMatchObject({ url: `/v1/a?${query}`, body: "" });
  });

  test("fill a query that is written in the path", async () => {
    const { tool } = imported({ "/a?q={q}#search": { get: { parameters: [parameter("query", "q")] } } });
    expect(await sent(tool, { q: "x" })).toMatchObject({ url: "/v1/a?q=x" });
  });

  test("leave out a parameter whose value is written in the path", () => {
    const { tool } = imported({ "/a?view=full": { get: { parameters: [parameter("query", "view")] } } });
    expect([tool.url, tool.input.properties]).toEqual(["https://shop.test/v1/a?view=full", {}]);
  });

  test("make a body that is a list, under its own media type", async () => {
    const type = "application/json-patch+json";
    const { tool } = post({ parameters: [parameter("query", "body")], ...bodyOf(LIST, type) });
    expect(await sent(tool, { body: "q", body_body: ["x"] })).toMatchObject({
      url: "/v1/a?body=q",
      headers: { "content-type": type },
      body: '["x"]',
    });
  });

  test("make a form", async () => {
    const encoding = { meta: { style: "deepObject" } };
    const schema = object({ to: LIST, meta: object({ a: STRING }) });
    const { tool } = post(bodyOf(schema, "application/x-www-form-urlencoded", { encoding }));
    expect((await sent(tool, { to: ["+1", "2"], meta: { a: "&" } })).body).toBe("to=%2B1&to=2&meta%5Ba%5D=%26");
  });

  test("of Swagger 2 go to the same places", async () => {
    const parameters = [
      { in: "query", name: "csv", ...LIST },
      { in: "query", name: "multi", collectionFormat: "multi", ...LIST },
    ];
    const { tools } = imported(
      {
        "/a": {
          post: { parameters: [...parameters, { in: "formData", name: "note", required: true, ...STRING }] },
          put: { parameters: [{ in: "body", name: "pet", schema: { $ref: "#/definitions/Pet" } }] },
        },
      },
      { swagger: "2.0", host: "shop.test", basePath: "/v2", definitions: { Pet: object({ name: STRING }) } },
    );
    expect(await sent(tools.post_a, { csv: ["a", "b"], multi: ["c", "d"], note: "é" })).toMatchObject({
      url: "/v2/a?csv=a,b&multi=c&multi=d",
      body: "note=%C3%A9",
    });
    expect((await sent(tools.put_a, { name: "Rex" })).body).toBe('{"name":"Rex"}');
  });
});

describe("schemas", () => {
  const schemas = {
    Base: object({ id: { ...STRING, readOnly: true }, size: { type: "number", maximum: 9 } }, ["id"]),
    Tree: object({ name: STRING, children: { type: "array", items: ref("Tree") } }, ["name"]),
    Pet: { ...object({ kind: STRING }, ["kind"]), oneOf: [ref("Cat"), ref("Dog")] },
    Cat: { allOf: [ref("Pet"), object({ lives: { type: "integer" } }, ["lives"])] },
    Dog: { allOf: [ref("Pet"), object({ breed: STRING }, ["breed"])] },
  };
  const leaf = (name) => ({ name: "a", children: [{ name: "b", children: [{ name }] }] });

  test.each([
    [{ ...STRING, nullable: true, enum: ["a"] }, ["a", null], ["b"]],
    [{ type: ["integer", "null"], exclusiveMinimum: 0 }, [1, null], [0]],
    [{ type: "number", minimum: 0, exclusiveMinimum: true, multipleOf: 0.01 }, [19.99], [0, null]],
    [{ nullable: true, allOf: [ref("Base")] }, [null, {}], ["a"]],
    [{ const: "a" }, ["a"], ["b"]],
    [{ ...STRING, format: "date", xml: {}, "x-own": 1 }, ["2026-01-31"], ["31/01/2026"]],
    [{ ...STRING, pattern: "^(?!a)" }, ["a"], [1]],
    [
      { allOf: [ref("Base"), object({ size: { type: "integer", maximum: 5 } }, ["size"])] },
      [{ size: 5 }],
      [{}, { size: 6 }, { size: 1.5 }],
    ],
    [ref("Tree"), [leaf("c")], [leaf(3)]],
    [ref("Pet"), [{ kind: "cat", lives: 9 }], [{ kind: "cat" }, { lives: 9 }]],
  ])("%j keeps its meaning", (schema, good, bad) => {
    const { tool } = post(bodyOf(object({ value: schema })), { components: { schemas } });
    const fits = (value) => validatorFor(tool.input)({ value }) === undefined;
    expect([...good, ...bad].filter(fits)).toEqual(good);
  });

  test("offer no property that is readOnly", () => {
    const { tool } = post(bodyOf(ref("Base")), { components: { schemas } });
    expect(tool.input).toEqual({ type: "object", properties: { size: { type: "number", maximum: 9 } } });
  });

  test("that fan out are cut short, and that is said", () => {
    const level = (next) => object(Object.fromEntries([..."abcdefghij"].map((key) => [key, next])));
    const levels = Array.from({ length: 20 }, (_, at) => [`L${at}`, level(at < 19 ? ref(`L${at + 1}`) : STRING)]);
    const { notes } = post(bodyOf(ref("L0")), { components: { schemas: Object.fromEntries(levels) } });
    expect(notes).toEqual([expect.stringContaining("too large to describe whole")]);
  });

  test("may hold themselves through a YAML alias", () => {
    const { tool } = read(`
      openapi: 3.1.0
      paths: { /a: { post: { requestBody: { content: { application/json: { schema: &node {
        properties: { next: *node, day: { enum: [2026-01-31, no] } } } } } } } } }`);
    const validate = validatorFor(tool.input);
    expect(validate({ day: "2026-01-31", next: { next: { day: "no" } } })).toBeUndefined();
    expect(validate({ next: { next: { day: false } } })).toContain("next.next.day");
  });
});

test.each([
  [
    [{ url: "https://{at}.shop.test/{v}/", variables: { at: { default: "eu" }, v: { default: 2 } } }],
    undefined,
    "https://eu.shop.test/2/a",
  ],
  [[{ url: "http://shop.test" }, { url: "https://shop.test" }], undefined, "https://shop.test/a"],
  [[{ url: "/api" }], undefined, "{vars.shop_url}/api/a"],
  [[{ url: "https://{vars.private}.shop.test" }], undefined, "{vars.shop_url}/a"],
  [[], undefined, "{vars.shop_url}/a"],
  [[{ url: "/api" }], "https://own.test/", "https://own.test/api/a"],
  [[{ url: "https://shop.test/v1" }], "{vars.erp}", "{vars.erp}/a"],
])("the servers %j and the base URL %s give %s", (servers, baseUrl, url) => {
  expect(post({}, { servers }, { baseUrl }).tool.url).toBe(url);
});

describe("security", () => {
  const securitySchemes = {
    key: { type: "apiKey", in: "header", name: "X-Key" },
    query: { type: "apiKey", in: "query", name: "key" },
    queryToo: { type: "apiKey", in: "query", name: "key" },
    basic: { type: "http", scheme: "Basic" },
    user: { type: "oauth2", flows: { implicit: {} } },
    userToo: { type: "oauth2", flows: { authorizationCode: {} } },
    app: { type: "oauth2", flows: { clientCredentials: { tokenUrl: "/token" } } },
  };
  const secured = (security, more = {}) =>
    post({ security, ...more }, { security: [{ key: [] }], components: { securitySchemes } });
  const client = { clientId: { secret: "shop_app_client_id" }, clientSecret: { secret: "shop_app_client_secret" } };

  test.each([
    [undefined, { headers: { "X-Key": { secret: "shop_key" } } }],
    [[], {}],
    [[{}, { basic: [] }], { headers: { authorization: { secret: "shop_basic", prefix: "Basic " } } }],
    [[{ query: [] }], { bind: { key: { secret: "shop_query" } } }],
    [[{ query: [], queryToo: [] }], { bind: { key: { secret: "shop_query" } } }],
    [[{ user: [], basic: [] }], { headers: { authorization: { secret: "shop_basic", prefix: "Basic " } } }],
    [[{ user: [], userToo: [] }], { headers: { authorization: { secret: "shop_user", prefix: "Bearer " } } }],
    [
      [{ user: [] }, { app: ["write"] }],
      { oauth: { tokenUrl: "https://shop.test/token", ...client, scopes: ["write"] } },
    ],
  ])("%j becomes the names of secrets", (security, keys) => {
    const { headers, bind, oauth } = secured(security).tool;
    expect({ headers, bind, oauth }).toEqual(keys);
  });

  test("is never the model's to fill in", () => {
    const parameters = [parameter("header", "x-key"), parameter("header", "Authorization")];
    const { tool, notes } = secured(undefined, { parameters });
    expect(tool.input.properties).toEqual({});
    expect(notes).toEqual([expect.stringContaining("secret shop_key"), expect.stringContaining("shop_authorization")]);
  });

  test("is known by its name where the spec has only a parameter for it", () => {
    const inQuery = ["apiKey", "page_token", "store_api_key"].map((name) => parameter("query", name));
    const { tool, notes } = secured([], { parameters: [parameter("header", "X-Auth-Token"), ...inQuery] });
    expect(tool.headers).toEqual({ "X-Auth-Token": { secret: "shop_x_auth_token" } });
    expect(tool.bind).toEqual({ apiKey: { secret: "shop_apikey" } });
    expect(Object.keys(tool.input.properties)).toEqual(["page_token", "store_api_key"]);
    expect(notes[0]).toContain('"store_api_key" looks like a credential');
  });

  test("beside a scheme, such a parameter is a secret if it is required, and is left out if not", () => {
    const parameters = [parameter("query", "access_token"), parameter("query", "api_key", { required: true })];
    const { tool, notes } = secured(undefined, { parameters });
    expect([tool.bind, tool.input.properties]).toEqual([{ api_key: { secret: "shop_api_key" } }, {}]);
    expect(notes[0]).toContain('"access_token" is a credential, and the tool has another');
  });
});

test.each([
  [{ head: {} }, "a tool cannot send HEAD"],
  [{ post: bodyOf(STRING, "multipart/form-data") }, 'its body is "multipart/form-data"'],
  [{ post: bodyOf({ $ref: "https://shop.test/pet.json" }) }, "is in another file"],
  [{ post: bodyOf(ref("Nope")) }, "points at nothing"],
  [{ $ref: "#/paths/~1b" }, "leads in a circle"],
  [{ get: bodyOf(STRING) }, "it needs a body"],
  [{ get: { parameters: [parameter("cookie", "c", { required: true })] } }, 'the cookie parameter "c"'],
  [{ get: { security: [{ nope: [] }] } }, 'its security scheme "nope" is not defined'],
])("%j is skipped, with the reason, and costs no other operation", (item, reason) => {
  const { tools, notes, skipped } = imported({ "/a": { get: {} }, "/b": item });
  expect([Object.keys(tools), skipped]).toEqual([["get_a"], 1]);
  expect(notes).toEqual([expect.stringMatching(/^skipped .*\/b: /)]);
  expect(notes[0]).toContain(reason);
});

test.each([
  [parameter("cookie", "c"), "left out"],
  [parameter("header", "X-HTTP-Method-Override"), "would let the model choose the method"],
  [parameter("header", "Idempotency-Key"), "consider idempotent: true"],
  [parameter("header", "Accept"), "Arreio sets it"],
  [parameter("query", "any", { schema: { type: "object" } }), "no properties of its own"],
])("a tool goes without %j, and says so", (one, words) => {
  const { tool, notes, yaml: text } = post({ parameters: [one] });
  expect(tool.input.properties).toEqual({});
  expect(notes).toEqual([expect.stringContaining(words)]);
  expect(text).toContain(words);
});

test.each([
  ["a: [", "spec.yaml is not valid YAML or JSON"],
  ["", "spec.yaml is not an OpenAPI spec"],
  ["swagger: '1.2'", "spec.yaml is not an OpenAPI spec"],
  [Buffer.from("openapi: 3.0.0 # é", "latin1"), "spec.yaml is not UTF-8"],
])("%j is refused", (text, message) => expect(() => read(text)).toThrow(message));

test("more tools than a config can hold are refused", () => {
  const get = { summary: "x".repeat(1000) };
  const paths = Object.fromEntries(Array.from({ length: 2_100 }, (_, index) => [`/p${index}`, { get }]));
  expect(() => imported(paths)).toThrow("would not fit in a config of 2 MB. Pick fewer");
});
