import { readFileSync } from "node:fs";
import { join } from "node:path";
import { sequence, startTarget } from "@arreio/testkit";
import { importOpenApi } from "@arreio/tools/openapi";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { readDocument } from "../src/config/document.ts";
import { refusal, workplace } from "./cli/bin.ts";
import { requireTokens } from "./support/client-credentials.ts";
import { call, useWorld } from "./support/world.ts";

const world = useWorld();
const { arreio, write, cwd } = workplace();

const SHOP = readFileSync(new URL("support/shop.openapi.yaml", import.meta.url), "utf8");
const importing = (...args) => arreio(["import", "openapi", ...args]);
const configOf = (text) => readDocument(Buffer.from(text)).value;

test("the tools pass check, what was skipped is said, and a reviewed file is never overwritten", async () => {
  const spec = write("shop.yaml", SHOP);
  const { code, stdout, stderr } = await importing(spec, "-o", "tools.yaml");
  expect([code, stdout]).toEqual([0, ""]);
  expect(stderr.trim().split("\n")).toEqual([
    expect.stringContaining('skipped POST /receipts (uploadReceipt): its body is "multipart/form-data"'),
    expect.stringContaining("set the tenant's variable shop_url"),
    expect.stringContaining("set the secret shop_app_client_id"),
    expect.stringContaining("set the secret shop_app_client_secret"),
    "Imported 2 of 3 operations.",
  ]);
  expect(await arreio(["check", "tools.yaml"])).toMatchObject({ code: 0, stdout: "tools.yaml is valid.\n" });

  write("tools.yaml", "reviewed");
  expect(await importing(spec, "-o", "tools.yaml")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("already exists"),
  });
  expect(readFileSync(join(cwd, "tools.yaml"), "utf8")).toBe("reviewed");
});

test("a spec gives the same tools as JSON, and as Windows saves it", async () => {
  const files = [SHOP, JSON.stringify(configOf(SHOP), null, "\t"), `\ufeff${SHOP.replaceAll("\n", "\r\n")}`];
  const [first, ...others] = await Promise.all(files.map((text, index) => importing(write(`same${index}`, text))));
  expect(first.stdout).toContain("situação");
  expect(others).toEqual([first, first]);
});

test.each([
  [["nowhere.yaml"], /Cannot read nowhere.yaml: no such file/],
  [["shop.yaml", "--tag", "nope"], /No operation has the tag "nope"/],
  [["shop.yaml", "--base-url", "shop.test"], /--base-url must start with http/],
  [["shop.yaml", "--prefix", "a b"], /--prefix /],
])("%j is refused", async (args, reason) => {
  write("shop.yaml", SHOP);
  expect(await importing(...args)).toEqual(refusal(reason));
});

test("a $ref to an address is not fetched", async () => {
  const other = await startTarget();
  onTestFinished(() => other.close());
  const spec = write("split.yaml", SHOP.replace("#/components/schemas/Order", `${other.url}/order.json`));
  const { code, stdout, stderr } = await importing(spec, "--operation", "replaceOrder");
  expect([code, stdout, other.requests]).toEqual([1, "", []]);
  expect(stderr).toContain("is in another file");
});

test("imported tools work in a run: the read at once, and the write only when approved", async () => {
  const { stdout } = await importing(write("shop.yaml", SHOP), "--tag", "orders", "--base-url", "{vars.erp}");
  const lines = [{ sku: "a", parts: [{ sku: "b" }] }];
  const order = { id: "7/1", "If-Match": '"v1"', notify: true, body_id: "8", note: null, lines };
  const tenant = await world.tenant(
    sequence(
      call("list_orders", { status: ["open", "paid"], page_size: 5 }),
      call("replace_order", { ...order, total: 0 }),
      call("replace_order", order),
      { text: "Done." },
    ),
    (config) => {
      config.tools = configOf(stdout).tools;
      config.agents.support.tools = Object.keys(config.tools);
    },
  );
  await requireTokens(tenant);
  const sent = () =>
    tenant.erp.requests.slice(1).map(({ method, path, query, body }) => ({ method, path, query, body }));
  const read = { method: "GET", path: "/v1/orders", query: { status: "open,paid", "page[size]": "5" } };

  const { id } = await (await tenant.session()).say("Go.");
  await tenant.reaches(id, "waiting");
  expect(sent()).toEqual([read]);
  await tenant.decide((await tenant.pending())[0].id);
  await tenant.reaches(id);

  const body = { id: "8", note: null, lines };
  expect(sent()).toEqual([read, { method: "PUT", path: "/v1/orders/7%2F1", query: { notify: "true" }, body }]);
  expect(tenant.erp.requests.at(-1).headers["if-match"]).toBe('"v1"');
  expect((await tenant.calls(id)).map(([, status]) => status === "ok")).toEqual([true, false, true]);
});

test("whatever a spec's text holds, it stays text in the YAML", () => {
  const pieces = [
    ...["\n", "\r", "\u0085", "\u2028", "\ufeff", "\t", " ", "\0", "\x7f", '"', "'", "\\", "#", ": ", "- ", "a", "é😀"],
    ...["---", "<<", "*a", "&a", "!!int", "|", "{vars.x}", "0o7", "1e3", "1_0", ".inf", "null", "~", "effect: read"],
  ];
  const texts = fc.array(fc.constantFrom(...pieces), { minLength: 1, maxLength: 5 }).map((some) => some.join(""));
  const staysText = (text) => {
    const properties = { [text]: { type: "string", enum: [text], description: text } };
    const schema = { properties: { value: { properties } } };
    const post = {
      operationId: `op${text}`,
      summary: text,
      parameters: [{ in: "cookie", name: text }],
      requestBody: { content: { "application/json": { schema } } },
    };
    const paths = { [`/a${text}`]: { post } };
    const spec = { openapi: "3.1.0", info: { title: text }, servers: [{ url: "https://shop.test" }], paths };
    const config = configOf(importOpenApi("spec", Buffer.from(JSON.stringify(spec)), { reserved: [] }).yaml);
    const tools = Object.values(config.tools);

    expect(Object.keys(config)).toEqual(["tools"]);
    expect(tools).toMatchObject([{ effect: "irreversible", description: expect.any(String) }]);
    expect(tools[0].url).not.toContain("{vars.");
    expect(tools[0].input.properties.value.properties).toEqual({ [text]: expect.objectContaining({ enum: [text] }) });
  };
  fc.assert(fc.property(texts, staysText), { seed: 1, numRuns: 300, examples: pieces.map((piece) => [piece]) });
});
