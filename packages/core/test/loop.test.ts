import { expect, test } from "vitest";
import { endRun, MAX_CRASHES, next } from "../src/index.ts";
import { callPart, given, received, replied, started, stepStarted } from "./support.ts";

const answer = replied([{ type: "text", text: "Done." }]);
const rejected = { type: "answer.checked", problem: "No." };
const crashed = { type: "run.resumed", cause: "crash" };
const cancel = { type: "stop.requested", reason: "cancelled" };
const repeat = (count, events) => Array(count).fill(events).flat();

test.each([
  ["nothing", [], undefined],
  ["an input", [received()], "start"],
  ["a started run", [started()], "step"],
  ["a reply with calls", [started(), replied([callPart("c")])], "runCalls"],
  ["an answer", [started(), answer], "completed"],
  ["an answer that beat a cancel", [started(), cancel, answer], "completed"],
  [
    "an answer that went over budget",
    [started({ costUsd: 1 }), replied([{ type: "text", text: "A." }], { costUsd: 2 })],
    "completed",
  ],
  [
    "calls that would go over budget",
    [started({ costUsd: 1 }), replied([callPart("c")], { costUsd: 2 })],
    "budget_exceeded",
  ],
  ["a cancel", [started(), replied([callPart("c")]), cancel], "cancelled"],
  ["time used up", [started(), replied([callPart("c")], { at: 1_000 })], "timeout"],
  ["an hour with no driver", [started(), stepStarted, { ...crashed, at: 3_600_000 }], "step"],
  ["an answer that has checks to pass", [started({ answerRetries: 1 }), answer], "checkAnswer"],
  ["an answer that was sent back", [started({ answerRetries: 1 }), answer, rejected], "step"],
  ["one too many", [started({ answerRetries: 1 }), answer, rejected, answer, rejected], "failed"],
  ["an unchecked answer and a cancel", [started({ answerRetries: 1 }), cancel, answer], "cancelled"],
  ["crash after crash", [started(), repeat(MAX_CRASHES, crashed)], "failed"],
  ["crash after crash before the start", [received(), repeat(MAX_CRASHES, crashed)], "failed"],
])("after %s", (_, events, expected) => {
  const command = next(given(...events));
  expect(command?.stop?.reason ?? command?.type).toBe(expected);
});

test("a flow is failed for crashes in one call, and not for one crash in each of many", () => {
  const [input, start] = started();
  const flow = [{ ...input, kind: "flow", flow: { tool: "f", input: {} } }, start];
  const step = (index, crashes) => [
    { type: "flow.stepped", path: `${index}` },
    { type: "calls.planned", calls: [{ id: `c${index}`, tool: "look", input: {} }] },
    ...repeat(crashes, crashed),
  ];
  const finished = (index) => ({ type: "call.finished", callId: `c${index}`, tool: "look", status: "ok", result: 1 });
  const many = Array.from({ length: MAX_CRASHES }, (_, index) => [...step(index, 1), finished(index)]);
  expect(next(given(flow, ...many)).type).toBe("stepFlow");
  expect(next(given(flow, step(0, MAX_CRASHES))).stop.reason).toBe("failed");
});

test("the running run goes first, and then the others in order of arrival", () => {
  const events = [started(), received("second"), received("third")];
  expect(next(given(...events)).run.id).toBe("r");
  expect(next(given(...events, { type: "run.ended", stopReason: "failed", output: "." })).run.id).toBe("second");
});

test("ending a run gives every call a result, and never says that a sent effect did not happen", () => {
  const begun = (callId, effect) => ({
    type: "call.started",
    callId,
    tool: "look",
    input: {},
    effect,
    rule: "role",
    attempt: 1,
  });
  const [run] = given(
    started(),
    replied(["a", "b", "c"].map((id) => callPart(id))),
    begun("a", "read"),
    begun("b", "reversible"),
  ).runs;
  expect(endRun(run, { reason: "timeout" }).map((event) => event.status ?? event.output)).toEqual([
    "cancelled",
    "unknown",
    "cancelled",
    expect.stringContaining("too long"),
  ]);
});
