import { expect, test } from "vitest";
import { resolveUrl } from "../src/config/url.ts";

test.each([
  ["{vars.app}/hooks?a=1", "https://example.com/api/", "https://example.com/api/hooks?a=1"],
  ["{vars.app}", "https://example.com/in/?a=1", "https://example.com/in/?a=1"],
  ["{vars.app}/hooks", "https://example.com?a=1", expect.stringContaining("with no query")],
  ["{vars.app}/hooks", "example.com", expect.stringContaining("must be an http or https address")],
  ["{vars.app}/hooks", 7, expect.stringContaining("must be an http or https address")],
  ["{vars.toString}/hooks", "https://example.com", expect.stringContaining("is not set")],
])("%s with %s", (template, app, expected) => {
  expect(`${resolveUrl(template, { app })}`).toEqual(expected);
});
