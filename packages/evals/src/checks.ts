import type { Expectations, ExpectedCall, TraceCall } from "@arreio/contract";
import { canonicalJson, compilePattern, isJsonObject, type Json, type JsonObject } from "@arreio/core";
import { documentsOf, type Observed } from "./observe.ts";

const MAX_QUOTED_CHARS = 300;

/** What a turn did that it should not have, or did not do. A run that broke fails its turn, unless that is expected. */
export function* failuresOf(seen: Observed, expected: Expectations = {}): Generator<string> {
  const { calls, notCalled = [], stopReason, text, data, documents = [], maxCostUsd, maxSteps } = expected;
  if (stopReason ? seen.stopReason !== stopReason : seen.stopReason === "failed" || seen.wasTurnedAway)
    yield `stopReason: it was ${seen.stopReason}${stopReason ? `, not ${stopReason}` : ""}. ${seen.error ?? ""}`.trim();
  if (calls) yield* callFailures(seen.calls, calls);
  for (const tool of notCalled)
    if (seen.calls.some((call) => call.tool === tool)) yield `notCalled: ${tool} was called.`;
  if (text) yield* textFailures(seen, text);
  if (data && !hasFields(seen.data, data)) yield `data: it was ${quote(seen.data ?? null)}.`;

  const found = documentsOf(seen);
  const missed = documents.filter((document) => !found.includes(document));
  if (missed.length > 0) yield `documents: ${missed.join(", ")} was not among ${quote(found)}.`;
  if (maxCostUsd !== undefined && seen.costUsd === null) yield "maxCostUsd: its model has no known price.";
  else if ((seen.costUsd ?? 0) > (maxCostUsd ?? Number.POSITIVE_INFINITY))
    yield `maxCostUsd: it cost ${seen.costUsd?.toPrecision(3)}, over ${maxCostUsd}.`;
  if (maxSteps !== undefined && seen.steps > maxSteps) yield `maxSteps: it took ${seen.steps}, over ${maxSteps}.`;
}

export function hasFields(value: Json | undefined, wanted: JsonObject = {}): boolean {
  const fields = new Map(Object.entries(isJsonObject(value) ? value : {}));
  const isThere = (key: string, want: Json) =>
    fields.has(key) && canonicalJson(fields.get(key) ?? null) === canonicalJson(want);
  return Object.entries(wanted).every(([key, want]) => isThere(key, want));
}

function* callFailures(made: TraceCall[], wanted: (string | ExpectedCall)[]): Generator<string> {
  if (wanted.length === 0 && made.length > 0) yield `calls: none was expected, but it made ${namesOf(made)}.`;
  let next = 0;
  for (const want of wanted.map((each) => (typeof each === "string" ? { tool: each } : each))) {
    const at = made.findIndex((call, index) => index >= next && fits(call, want));
    if (at >= 0) next = at + 1;
    else yield `calls: ${whyNot(made, want)}`;
  }
}

function fits(call: TraceCall, { input, ...rest }: ExpectedCall): boolean {
  const { tool, verdict, rule, status } = call;
  return hasFields({ tool, verdict, rule, status }, rest as JsonObject) && hasFields(call.input, input);
}

function whyNot(made: TraceCall[], want: ExpectedCall): string {
  const { tool } = want;
  const nearest = made.findLast((call) => call.tool === tool);
  if (!nearest) return `${tool} was not called. It made ${made.length > 0 ? namesOf(made) : "no call"}.`;
  if (made.some((call) => fits(call, want))) return `${tool} came too early, or too few times: ${namesOf(made)}.`;
  const keys = (Object.keys(want) as (keyof ExpectedCall)[]).filter(
    (key) => !fits(nearest, { tool, [key]: want[key] }),
  );
  const pick = (call: Pick<TraceCall, keyof ExpectedCall> | ExpectedCall) =>
    quote(Object.fromEntries(keys.map((key) => [key, call[key]])));
  return `${tool} had ${pick(nearest)}, not ${pick(want)}.`;
}

function* textFailures(
  { text: said, streamed }: Observed,
  checks: NonNullable<Expectations["text"]>,
): Generator<string> {
  const { equals, contains = [], lacks = [], matches } = checks;
  const has = (words: string, text = said) => text.normalize().includes(words.normalize());
  const faults = [
    ...(equals === undefined || said.trim().normalize() === equals.trim().normalize()
      ? []
      : [`is not ${quote(equals)}`]),
    ...[contains].flat().flatMap((words) => (has(words) ? [] : `lacks ${quote(words)}`)),
    ...(matches === undefined || compilePattern(matches).test(said) ? [] : [`does not match ${matches}`]),
  ];
  for (const fault of faults) yield `text: ${quote(said)} ${fault}.`;
  for (const words of [lacks].flat()) {
    const leak = [said, ...streamed].find((text) => has(words, text));
    if (leak !== undefined) yield `text: ${quote(leak)} contains ${quote(words)}.`;
  }
}

function namesOf(calls: TraceCall[]): string {
  return calls.map(({ tool }) => tool).join(", ");
}

function quote(value: unknown): string {
  const text = JSON.stringify(value);
  return text.length > MAX_QUOTED_CHARS ? `${text.slice(0, MAX_QUOTED_CHARS)}…` : text;
}
