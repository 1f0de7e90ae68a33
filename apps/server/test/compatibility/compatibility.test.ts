import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { ROOT } from "../../src/root.ts";
import { breaks } from "./breaks.ts";
import { outline, print } from "./outline.ts";

const FOLDER = join(ROOT, "apps/server/test/released/contracts");
const { RECORD_CONTRACT } = process.env;
const read = (...path) => JSON.parse(readFileSync(join(...path), "utf8"));
/** published.test.ts holds these two files to what the server publishes. */
const published = () => [read(ROOT, "docs/openapi.json"), read(ROOT, "docs/config.schema.json")];
const present = outline(...published());

test.runIf(RECORD_CONTRACT)("records what this release promises", () => {
  const file = join(FOLDER, `${read(ROOT, "package.json").version}.json`);
  writeFileSync(file, print(present), { flag: "wx" });
  expect(read(file)).toEqual(present);
});

test("the API and the config keep all that each release promised", () => {
  const files = readdirSync(FOLDER);
  expect(files).toContain("0.1.0.json");
  expect(files.flatMap((file) => breaks(read(FOLDER, file), present).map((line) => `${file}: ${line}`))).toEqual([]);
});

describe("a planted change", () => {
  function plant(change) {
    const [api, config] = published();
    const send = api.paths["/v1/sessions/{id}/runs"].post;
    const { Run: run, Event: events } = api.components.schemas;
    const tools = config.properties.tools.additionalProperties;
    const typed = (type) => (variant) => variant.properties.type.const === type;
    change({
      ...{ api, config, send, run, events, tools },
      body: send.requestBody.content["application/json"].schema,
      list: api.paths["/v1/runs/{id}/events"].get,
      http: tools.oneOf.find(typed("http")),
      event: (type) => events.oneOf.find(typed(type)),
    });
    return breaks(present, outline(api, config));
  }
  const drop = (list, item) => list.splice(list.indexOf(item), 1);
  const limit = ({ parameters }) => parameters.find(({ name }) => name === "limit");
  const set = Object.assign;
  const SEND = "POST /v1/sessions/{id}/runs";
  const BODY = `${SEND} takes /body/application/json`;
  const LIMIT = "GET /v1/runs/{id}/events takes /query limit";
  const RUN = `${SEND} gives /200/application/json`;
  const EVENT = `${SEND} gives /200/text/event-stream`;
  const HTTP = "config takes /tools/*[http]";

  test.each([
    [`${SEND}: was removed`, ({ api }) => delete api.paths["/v1/sessions/{id}/runs"].post],
    [`${LIMIT}: was removed`, ({ list }) => drop(list.parameters, limit(list))],
    [`${LIMIT}: is newly required`, ({ list }) => set(limit(list), { required: true })],
    [`${LIMIT}: has a tighter maximum`, ({ list }) => limit(list).schema.maximum--],
    [`${LIMIT}: has a tighter minimum`, ({ list }) => limit(list).schema.minimum++],
    [`${BODY}/tier: was removed`, ({ body }) => delete body.properties.tier],
    [`${BODY}/tier: is newly required`, ({ body }) => body.required.push("tier")],
    [`${BODY}/whenBusy: lost the value "steer"`, ({ body }) => drop(body.properties.whenBusy.enum, "steer")],
    [`${BODY}/background: changed its type`, ({ body }) => set(body.properties.background, { type: "string" })],
    [`${BODY}/input: has a tighter maxLength`, ({ body }) => body.properties.input.maxLength--],
    [`${BODY}/input: has a tighter pattern`, ({ body }) => set(body.properties.input, { pattern: "^.+$" })],
    [`${BODY}/input: has a tighter enum`, ({ body }) => set(body.properties.input, { enum: ["Hello."] })],
    [`${BODY}/attachments/*: has a tighter maxLength`, ({ body }) => body.properties.attachments.items.maxLength--],
    [
      `${BODY}/context/*: is no longer allowed`,
      ({ body }) => set(body.properties.context, { additionalProperties: false }),
    ],
    [`${SEND} gives /202: was removed`, ({ send }) => delete send.responses[202]],
    [`${EVENT}: was removed`, ({ send }) => delete send.responses[200].content["text/event-stream"]],
    [`${RUN}/output: was removed`, ({ run }) => delete run.properties.output],
    [`${RUN}/id: may now be missing`, ({ run }) => drop(run.required, "id")],
    [`${RUN}/id: changed its type`, ({ run }) => set(run.properties, { id: { type: "integer" } })],
    [`${RUN}/id: changed its type`, ({ run }) => set(run.properties, { id: { type: ["string", "null"] } })],
    [`${EVENT}[run.resumed]: was removed`, ({ events, event }) => drop(events.oneOf, event("run.resumed"))],
    [`${EVENT}[text.delta]/text: was removed`, ({ event }) => delete event("text.delta").properties.text],
    ["config takes /flags: was removed", ({ config }) => delete config.properties.flags],
    [`${HTTP}: was removed`, ({ tools, http }) => drop(tools.oneOf, http)],
    [`${HTTP}/once: was removed`, ({ http }) => delete http.properties.once],
    [`${HTTP}/once: is newly required`, ({ http }) => http.required.push("once")],
    [`${HTTP}/method: lost the value "PATCH"`, ({ http }) => drop(http.properties.method.enum, "PATCH")],
    [`${HTTP}/bind/*: changed its type`, ({ http }) => http.properties.bind.additionalProperties.anyOf.shift()],
    [`${HTTP}/bind/*/expr: was removed`, ({ http }) => http.properties.bind.additionalProperties.anyOf.pop()],
    [`${HTTP}/costOfMistake: has a tighter maxLength`, ({ http }) => http.properties.costOfMistake.maxLength--],
  ])("is caught: %s", (line, change) => {
    expect(plant(change)).toContain(line);
  });

  test("is allowed if it only adds or loosens", () => {
    const text = { type: "string" };
    const tagged = (type) => ({ type: "object", properties: { type: { ...text, const: type } }, required: ["type"] });
    const found = plant(({ api, config, send, body, list, run, events, tools, http }) => {
      api.paths["/v1/new"] = { post: send };
      list.parameters.push({ in: "query", name: "new", schema: text });
      set(limit(list).schema, { type: "number", maximum: 1000, minimum: undefined });
      for (const { properties } of [body, run, config, http]) properties.new = text;
      run.required.push("new");
      drop(body.required, "input");
      for (const { enum: values } of [body.properties.whenBusy, run.properties.status]) values.push("new");
      body.properties.background = { anyOf: [body.properties.background, text] };
      events.oneOf.unshift(tagged("new.event"));
      tools.oneOf.unshift(tagged("new"));
      send.description = "Other words.";
    });
    expect(found).toEqual([]);
  });

  test("is refused if it uses a keyword that is not compared", () => {
    expect(() => plant(({ body }) => set(body, { not: { required: ["tier"] } }))).toThrow('"not"');
  });
});
