import { expect, onTestFinished, test, vi } from "vitest";
import { Parser } from "../src/parser/parser.ts";

test("a query that takes too long to read is refused, and the next one is read", async () => {
  const parser = new Parser();
  onTestFinished(() => parser.close());
  const parse = (query) => parser.parse("acme", { query, limit: 10 }, new AbortController().signal);

  vi.spyOn(AbortSignal, "timeout").mockReturnValueOnce(AbortSignal.abort());
  await expect(parse("select 1")).rejects.toThrow("could not be read within 15000 ms");
  expect((await parse("select 2")).text).toContain("select 2");
});
