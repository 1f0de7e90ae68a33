import { isJsonObject, isSecret, type Json } from "@arreio/core";
import type { HttpRequest, ToolCall } from "@arreio/runtime";
import { itemsOf, pairsOf, SEPARATORS, type Sent, subject } from "./pairs.ts";
import { hasFields, placeOf } from "./places.ts";
import { declaredArguments, fitsHeader, HEADER_RULE, type HttpSpec } from "./schema.ts";
import { argumentsIn, parameterNames, parseTemplate, type Template } from "./template.ts";
import { buildUrl } from "./url.ts";

export const FORM_TYPE = "application/x-www-form-urlencoded";
export const DEFAULT_HEADERS = {
  accept: "application/json, */*;q=0.8",
  "accept-encoding": "identity",
  "user-agent": "Arreio",
};

/** Throws, in words for the model, when the call cannot be made into a request. */
export function buildRequest(call: ToolCall<HttpSpec>): HttpRequest {
  const { spec, input, signal } = call;
  const template = parseTemplate(spec.url) as Template;
  const placed = argumentsIn(spec.url);
  const others = Object.keys(input).filter((name) => !placed.includes(name));
  refuseLookalikes(spec, template, others);
  const sent = others.map((argument) => ({
    ...placeOf(spec, argument),
    argument,
    value: input[argument] as Json,
    isBound: Object.hasOwn(spec.bind, argument),
  }));
  const sentIn = (where: Sent["in"]) => sent.filter((one) => one.in === where);

  const isRead = spec.effect === "read";
  const body = hasFields(spec) ? fieldsBody(spec, sentIn("field")) : wholeBody(spec, sentIn("body")[0]);
  return {
    url: buildUrl(call, template, sentIn("query").flatMap(pairsOf)),
    method: spec.method,
    headers: {
      ...DEFAULT_HEADERS,
      ...(call.traceparent && { traceparent: call.traceparent }),
      ...(body !== undefined && { "content-type": spec.body === "form" ? FORM_TYPE : "application/json" }),
      ...Object.fromEntries(sentIn("header").flatMap(headerOf)),
      ...configuredHeaders(call),
      ...(!isRead && { "idempotency-key": call.id }),
      ...(call.callbackUrl && { "arreio-callback-url": call.callbackUrl }),
    },
    body,
    signal,
    followRedirects: isRead,
  };
}

function fieldsBody({ body }: HttpSpec, fields: Sent[]): string {
  if (body === "form") return fields.flatMap(pairsOf).join("&");
  return JSON.stringify(Object.fromEntries(fields.map(({ name, value }) => [name, value])));
}

function wholeBody(spec: HttpSpec, whole: Sent | undefined): string | undefined {
  if (!whole) return undefined;
  if (spec.body !== "form") return JSON.stringify(whole.value);
  if (!isJsonObject(whole.value)) throw new Error(`${subject(whole.argument)} must be an object.`);
  const fields = Object.entries(whole.value).map(([name, value]) => ({ ...whole, name, value }));
  return fieldsBody(spec, fields);
}

function headerOf(sent: Sent): [string, string][] {
  const items = itemsOf(sent, sent.style ?? "comma");
  if (items.length === 0) return [];
  const text = items.join(SEPARATORS[sent.style ?? "comma"]);
  if (!fitsHeader(text)) throw new Error(`${subject(sent.argument)} ${HEADER_RULE}.`);
  return [[sent.name.toLowerCase(), text]];
}

/** An open schema lets the model name arguments, and many servers read `User_Id` or `user.id[]` as `user_id`. */
function refuseLookalikes(spec: HttpSpec, template: Template, names: string[]): void {
  const declared = declaredArguments(spec);
  const invented = names.filter((name) => !declared.includes(name));
  if (invented.length === 0) return;
  const renamed = declared.map((name) => placeOf(spec, name).name);
  const taken = new Set([...declared, ...renamed, ...parameterNames(template)].map(skeleton));
  const clash = invented.find((name) => taken.has(skeleton(name)));
  if (clash !== undefined) throw new Error(`The argument ${JSON.stringify(clash)} cannot be set.`);
}

function skeleton(name: string): string {
  const [root = ""] = name.replace(/^\[+/, "").split(/[[\0]/);
  return root
    .toUpperCase()
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]/gu, "");
}

function configuredHeaders({ spec, resolve }: ToolCall<HttpSpec>): Record<string, string> {
  return Object.fromEntries(
    Object.entries(spec.headers).map(([name, value]) => {
      // A secret that was read from a file often ends in a line break.
      const resolved = isSecret(value) ? `${resolve(value)}`.trim() : resolve(value);
      if (!fitsHeader(resolved)) throw new Error(`The header ${name} ${HEADER_RULE}.`);
      return [name.toLowerCase(), `${resolved}`];
    }),
  );
}
