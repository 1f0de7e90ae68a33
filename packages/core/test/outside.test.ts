import { expect, test } from "vitest";
import { EMPTY_STATE, fold } from "../src/index.ts";

test.each([
  [{ attachments: [{ id: "f", name: "note.txt" }] }, true],
  [{}, false],
])("a fork that was stored with no mark is judged by its messages: %j", (attached, untrusted) => {
  const messages = [{ role: "user", text: "Read this.", runId: "r", at: 0, ...attached }];
  const forked = { type: "session.forked", runId: "r", at: 0, from: "s", entries: [], backlog: [], messages };
  expect(fold(EMPTY_STATE, forked).history.untrusted).toBe(untrusted);
});
