import { expect, test } from "vitest";
import { judge } from "../src/faults/verdict.ts";
import { answerTo, World } from "../src/faults/world.ts";

const world = new World();
// The first and the tenth, whose numbers start alike.
const messages = Array.from({ length: 10 }, () => world.write("pay"));
const [message, other] = [messages[0], messages[9]];

const asked = (text) => ({ role: "user", text });
const called = (text) => ({ role: "assistant", text: "", calls: [{ id: "1", name: "pay", input: { message: text } }] });
const answered = (text) => ({ role: "assistant", text: answerTo(text), calls: [] });
const turn = (text) => [asked(text), called(text), answered(text)];

test.each([
  ["a sound turn", [message, other, other], turn(message), {}],
  ["a second payment", [message, message], turn(message), { repeated: 1 }],
  ["a turn that stopped at its call", [message], [asked(message), called(message)], { unfinished: 1 }],
  ["a payment that left no trace", [message], [asked(message)], { forgotten: 1, unfinished: 1 }],
  ["a history of another turn alone", [], turn(other), { lost: 1, unfinished: 1 }],
  ["an answer that quotes a lost message", [], [answered(message)], { lost: 1 }],
])("the verdict on %s", (_, payments, history, wrong) => {
  const sound = { repeated: 0, forgotten: 0, lost: 0, unfinished: 0 };
  expect(judge({ messages: [message], payments, history })).toEqual({ ...sound, ...wrong });
});
