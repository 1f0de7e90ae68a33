import {
  type ConfigProblem,
  HEADER_NAME,
  isJsonObject,
  type Json,
  secretValue,
  type ToolSpec,
  toolBase,
  value,
} from "@arreio/core";
import { z } from "zod";
import { overlap, place, placeOf, sendsBody } from "./places.ts";
import { argumentsIn, parameterNames, parseTemplate, templateProblem } from "./template.ts";

const MAX_URL_CHARS = 4_000;
export const METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"] as const;
const HEADER_VALUE = /^[\t\x20-\x7e\xa0-\xff]*$/;
export const OWN_HEADERS = [
  "accept-encoding",
  "arreio-callback-url",
  "connection",
  "content-length",
  "expect",
  "host",
  "idempotency-key",
  "keep-alive",
  "transfer-encoding",
  "upgrade",
];

export const HEADER_RULE = "must be a number, a boolean or one line of Latin-1 text";

const urlTemplate = z
  .string({ error: 'must be a string; in YAML, quote one that starts with a brace: "{vars.erp}/orders"' })
  .max(MAX_URL_CHARS, { abort: true });

const oauth = z.strictObject({
  tokenUrl: urlTemplate.describe("{vars.NAME} stands for a variable of the tenant."),
  clientId: z.union([z.string().min(1), secretValue], { error: "must be a string or { secret }" }),
  clientSecret: secretValue,
  scopes: z.array(z.string().regex(/^[!#-[\]-~]+$/, "must be one scope, in ASCII with no spaces")).default([]),
  clientAuth: z.enum(["basic", "body"]).default("basic").describe("Where the client's id and secret go."),
  audience: z.string().min(1).optional(),
  resource: z.string().min(1).optional(),
});
export type OAuth = z.infer<typeof oauth>;

const httpKeys = toolBase.extend({
  type: z.literal("http"),
  method: z.enum(METHODS, { error: `must be one of ${METHODS.join(", ")}` }),
  url: urlTemplate.describe("{name} stands for an argument, and {vars.NAME} for a variable of the tenant."),
  headers: z.record(z.string(), value()).default({}),
  body: z.enum(["json", "form", "none"]).describe("If left out, none for GET and DELETE, and else json.").optional(),
  place: z.record(z.string(), place).default({}).describe("Where and how single arguments are sent."),
  oauth: oauth.describe("Client credentials, for a bearer token that goes with each call.").optional(),
});
export type HttpSpec = z.infer<typeof httpKeys>;

export const httpSchema = httpKeys.superRefine((spec, context) => {
  for (const message of urlProblems(spec)) context.addIssue({ code: "custom", path: ["url"], message });
  for (const name of Object.keys(spec.headers)) {
    const message = headerProblem(spec, name);
    if (message) context.addIssue({ code: "custom", path: ["headers", name], message });
  }
  for (const name of Object.keys(spec.place)) {
    const message = placeProblem(spec, name);
    if (message) context.addIssue({ code: "custom", path: ["place", name], message });
  }
  for (const problem of oauthProblems(spec)) context.addIssue({ code: "custom", ...problem });
  if (spec.method === "GET" && sendsBody(spec))
    context.addIssue({ code: "custom", path: ["body"], message: "must be none for a GET" });
});

export function declaredArguments({ input, bind }: ToolSpec): string[] {
  return Object.keys({ ...(isJsonObject(input.properties) && input.properties), ...bind });
}

export function isScalar(candidate: Json | undefined): candidate is string | number | boolean {
  return candidate !== undefined && typeof candidate !== "object";
}

export function fitsHeader(candidate: Json): boolean {
  return isScalar(candidate) && HEADER_VALUE.test(`${candidate}`);
}

function* urlProblems(spec: HttpSpec): Generator<string> {
  const problem = templateProblem(spec.url);
  if (problem) yield problem;
  const template = parseTemplate(spec.url);
  if (problem || !template) return;

  const declared = declaredArguments(spec);
  const placed = new Set(argumentsIn(spec.url));
  for (const name of placed) {
    if (!declared.includes(name)) yield `has {${name}}, which is in neither input.properties nor bind`;
  }
  const parameters = parameterNames(template).map((name) => name.toLowerCase());
  for (const name of declared) {
    const sent = placeOf(spec, name);
    if (placed.has(name) || sent.in !== "query" || !parameters.includes(sent.name.toLowerCase())) continue;
    yield `sets the query parameter "${sent.name}", which the argument of that name would set again`;
  }
}

function headerNameProblem({ oauth }: HttpSpec, name: string): string | undefined {
  if (!HEADER_NAME.test(name)) return "is not a valid header name";
  if (OWN_HEADERS.includes(name.toLowerCase())) return "is a header that Arreio sets itself";
  return oauth && name.toLowerCase() === "authorization" ? "is the header that oauth sets" : undefined;
}

function headerProblem(spec: HttpSpec, name: string): string | undefined {
  const { headers } = spec;
  const problem = headerNameProblem(spec, name);
  if (problem) return problem;
  const first = Object.keys(headers).find((other) => other.toLowerCase() === name.toLowerCase());
  if (first !== name) return `is the same header as ${first}`;
  const literal = headers[name] as Json;
  return isJsonObject(literal) || fitsHeader(literal) ? undefined : HEADER_RULE;
}

function placeProblem(spec: HttpSpec, argument: string): string | undefined {
  const declared = declaredArguments(spec);
  const inUrl = argumentsIn(spec.url);
  if (!declared.includes(argument)) return "is in neither input.properties nor bind";
  if (inUrl.includes(argument)) return "already has its place in url";

  const sent = placeOf(spec, argument);
  const rival = declared.find(
    (other) => other !== argument && !inUrl.includes(other) && overlap(sent, placeOf(spec, other)),
  );
  if (rival !== undefined) return `would be sent in the same place as the argument "${rival}"`;

  if (sent.in === "body" && !sendsBody(spec)) return "cannot be the body of a tool that sends none";
  if (sent.in === "body" && spec.place[argument]?.name) return "is the whole body, which has no name";
  if (sent.in === "body" && Object.keys(spec.bind).some((name) => !spec.place[name]?.in && !inUrl.includes(name)))
    return "is the whole body, so place must say where each bound argument goes";
  if (sent.style && (sent.in === "field" || sent.in === "body") && spec.body !== "form")
    return "cannot have a style in a JSON body";
  if (sent.in !== "header") return undefined;
  if (sent.style === "brackets") return "cannot have the style brackets in a header";
  const isSet = Object.keys(spec.headers).some((name) => name.toLowerCase() === sent.name.toLowerCase());
  return isSet ? "is a header that headers sets" : headerNameProblem(spec, sent.name);
}

function* oauthProblems({ oauth }: HttpSpec): Generator<ConfigProblem> {
  if (!oauth) return;
  const [argument] = argumentsIn(oauth.tokenUrl);
  const message = argument
    ? `cannot have {${argument}}; only {vars.NAME} may stand here`
    : templateProblem(oauth.tokenUrl);
  if (message) yield { path: ["oauth", "tokenUrl"], message };
}
