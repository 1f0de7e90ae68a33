import { CALL_STATUSES, compilePattern, jsonObject, name, STOP_REASONS, TIERS } from "@arreio/core";
import { z } from "zod";
import { json, MAX_ATTACHMENTS, MAX_MESSAGE_CHARS, userId } from "./common.ts";
import { moment, VERDICTS } from "./traces.ts";

export const MAX_CASES = 500;
export const MAX_TURNS = 20;
const DECISIONS = ["approve", "reject", "expire"] as const;

const oneOrMore = <Item extends z.ZodType>(item: Item, error?: string) =>
  z.union([item, z.array(item).min(1)], { error });
const words = oneOrMore(z.string().min(1), "must be text, or a list of texts; put a number in quotes");

const stub = z
  .strictObject({
    input: jsonObject.describe("It answers only calls that have these arguments.").optional(),
    result: json.optional(),
    error: json.describe("The target refused, with this.").optional(),
    lost: z.literal(true).describe("The request left, and no answer came.").optional(),
  })
  .refine(
    (stub) => ["result", "error", "lost"].filter((key) => key in stub).length === 1,
    "must have one of result, error and lost",
  );
const stubs = z.record(name, oneOrMore(stub)).describe("What tools answer, by name.").optional();

const expectedCall = z.strictObject({
  tool: name,
  input: jsonObject.describe("Each of these arguments must be just so. There may be others.").optional(),
  verdict: z.enum(VERDICTS).optional(),
  rule: z.string().optional(),
  status: z.enum(CALL_STATUSES).optional(),
});

const pattern = z.string().superRefine((source, context) => {
  try {
    compilePattern(source);
  } catch (error) {
    context.addIssue(`is not a usable pattern: ${(error as Error).message}`);
  }
});

const hasKeys = (value: object) => Object.keys(value).length > 0;

export const expectations = z
  .strictObject({
    calls: z
      .array(z.union([name, expectedCall]))
      .describe("In this order, with any others between. An empty list means no call at all.")
      .optional(),
    notCalled: z.array(name).min(1).describe("Not even asked for.").optional(),
    stopReason: z.enum([...STOP_REASONS, "waiting"]).optional(),
    text: z
      .strictObject({ equals: z.string(), contains: words, lacks: words, matches: pattern })
      .partial()
      .refine(hasKeys, "must have a check")
      .describe("Of all that the user was told in the turn.")
      .optional(),
    data: jsonObject
      .refine(hasKeys, "must have a field")
      .describe("Each of these fields of a structured answer must be just so.")
      .optional(),
    documents: z.array(z.string()).min(1).describe("The ones that are relevant. A search must find each.").optional(),
    maxCostUsd: z.number().nonnegative().optional(),
    maxSteps: z.int().nonnegative().optional(),
  })
  .refine(hasKeys, "must have a check");

const file = z.strictObject({ name: z.string().min(1), text: z.string().describe("Unreadable without.").optional() });

const turn = z.strictObject({
  say: z.string().max(MAX_MESSAGE_CHARS),
  files: z.array(file).max(MAX_ATTACHMENTS).optional(),
  context: jsonObject.describe("As a back end would send it.").optional(),
  clientContext: jsonObject.describe("As a browser would.").optional(),
  tier: z.enum(TIERS).optional(),
  memory: z.string().describe("What is recalled for this turn.").optional(),
  stubs,
  decide: z
    .record(name, oneOrMore(z.enum(DECISIONS)))
    .describe("By tool: for all of its approvals, or a list with one for each.")
    .optional(),
  signals: z.record(z.string(), json).describe("The data of those that come, by name.").optional(),
  unanswered: z.array(z.string()).describe("The tools and signals whose wait runs out.").optional(),
  expect: expectations.optional(),
});

const member = z.strictObject({ name: z.string(), description: z.string(), input: jsonObject });

export const evalCase = z
  .strictObject({
    name: z.string().min(1).max(200),
    agent: name,
    from: z.string().describe("The run that it was made of.").optional(),
    user: userId.optional(),
    roles: z.array(name).describe("The config's defaultRoles, if left out.").optional(),
    attributes: jsonObject.optional(),
    flags: z.record(name, z.boolean()).optional(),
    at: moment.describe("When it begins. Now, if left out.").optional(),
    servers: z.record(name, z.array(member)).describe("The tools that MCP servers list.").optional(),
    ...turn.partial().shape,
    turns: z.array(turn).min(1).max(MAX_TURNS).describe("In place of say and the keys that go with it.").optional(),
  })
  .superRefine((given, context) => {
    const fault = (key: string, message: string) => context.addIssue({ code: "custom", path: [key], message });
    const { turns, say, expect } = given;
    if (!turns && say === undefined) fault("say", "or turns is required");
    else if (!(turns ?? [{ expect }]).some((each) => each.expect)) fault("expect", "is required in at least one turn");
    for (const key of turns ? Object.keys(turn.shape) : [])
      if (key !== "stubs" && key in given) fault(key, "belongs in one of the turns");
  })
  .meta({ id: "EvalCase" });

export const evalCases = z
  .array(evalCase)
  .min(1)
  .max(MAX_CASES)
  .superRefine((cases, context) => {
    for (const [index, { name }] of cases.entries()) {
      if (cases.findIndex((other) => other.name === name) < index)
        context.addIssue({ code: "custom", path: [index, "name"], message: "is that of an earlier case" });
    }
  });

export type Stub = z.infer<typeof stub>;
export type ExpectedCall = z.infer<typeof expectedCall>;
export type Expectations = z.infer<typeof expectations>;
export type CaseTurn = z.infer<typeof turn>;
export type EvalCase = z.infer<typeof evalCase>;
