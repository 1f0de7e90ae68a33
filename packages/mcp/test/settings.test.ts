import { expect, test } from "vitest";
import { settings } from "../src/settings.ts";

test.each([
  ['{"notes": {"env": {"KEY": "hush"}', /^must be JSON such as/],
  ["[]", /^must be JSON such as/],
  ['{"notes": {"args": ["hush"]}}', /^has a bad entry at notes.command/],
  ['{"notes": {"command": "hush", "idle": 5}}', /notes.idle: must be a duration/],
])("%s is refused, and not quoted", (ARREIO_MCP_STDIO, message) => {
  const { issues } = settings.safeParse({ ARREIO_MCP_STDIO }).error;
  expect(issues).toMatchObject([{ path: ["ARREIO_MCP_STDIO"], message: expect.stringMatching(message) }]);
  expect(issues[0].message).not.toContain("hush");
});
