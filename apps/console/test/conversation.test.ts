import { expect, test } from "vitest";
import { Activities } from "../src/conversation/activity.ts";
import { itemsOf, turnsOf } from "../src/conversation/turns.ts";

/** What is shown, as one line for each thing. Events are of the run a unless they say otherwise. */
function shown(events, messages = []) {
  const activities = new Activities();
  for (const [index, [type, rest]] of events.entries()) activities.take({ id: `${index}`, runId: "a", type, ...rest });
  const keyed = messages.map(([role, text, runId = "a"], index) => ({ role, text, runId, key: `m${index}` }));
  return turnsOf(keyed, activities.byRun)
    .flatMap(itemsOf)
    .map((item) => item.message?.text ?? item.text ?? item.event?.type ?? `${item.tool}: ${item.status}`);
}

const step = (text, rest = {}) => [
  ["step.started", rest],
  ["text.delta", { text, ...rest }],
];
const ended = (output, rest = {}) => ["run.ended", { output, ...rest }];

test("an answer is shown once, whether its events or its message came first", () => {
  const events = [...step("Hel"), ["text.delta", { text: "lo." }], ended("Hello.")];
  const messages = [
    ["user", "Hi."],
    ["assistant", "Hello."],
  ];
  expect(shown(events, messages)).toEqual(["Hi.", "Hello."]);
  expect(shown(events, messages.slice(0, 1))).toEqual(["Hi.", "Hello."]);
  expect(shown([], messages)).toEqual(["Hi.", "Hello."]);
  expect(shown(events.slice(0, 2), messages)).toEqual(["Hi.", "Hel"]);
});

test("text that was reset or rejected goes, and text that was cut off stays", () => {
  const events = [
    ...step("Lost"),
    ["text.reset"],
    ...step("Wrong"),
    ["answer.rejected"],
    ...step("Half"),
    ended("Stopped."),
  ];
  expect(shown(events)).toEqual(["Half", "Stopped."]);
});

test("a child's calls and questions are its root's, and its text is nobody's", () => {
  const child = { runId: "b" };
  const question = { for: [{ kind: "user", id: "q", question: "Which?" }] };
  const events = [
    ["run.started", { ...child, parentId: "a" }],
    ...step("Inner.", child),
    ["tool.started", { ...child, callId: "c", tool: "ask_user" }],
    ["run.waiting", { ...child, ...question }],
    ["run.waiting", question],
    ["tool.finished", { ...child, callId: "c", status: "ok" }],
    ended("Inner.", { ...child, quiet: true }),
    ended("Done."),
  ];
  const messages = [
    ["user", "Go."],
    ["assistant", "Which?"],
    ["user", "That."],
    ["assistant", "Done."],
  ];
  expect(shown(events, messages)).toEqual(["Go.", "ask_user: ok", "Which?", "That.", "Done."]);
});

test("a take-over stands between the messages that it came between", () => {
  const events = [
    ended("Wait."),
    ["session.takenOver", { runId: "t" }],
    ["message.added", { runId: "m", text: "Here." }],
  ];
  const messages = [
    ["assistant", "Wait."],
    ["assistant", "Here.", "m"],
  ];
  expect(shown(events, messages)).toEqual(["Wait.", "session.takenOver", "Here."]);
});
