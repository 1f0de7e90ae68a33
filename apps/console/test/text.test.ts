import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { pt } from "../src/i18n/pt.ts";
import { visible } from "../src/ui/visible.ts";

const SOURCE = new URL("../src/", import.meta.url);

test("each translation is used, and has its English text's placeholders", () => {
  const source = readdirSync(SOURCE, { recursive: true })
    .filter((file) => /(?<!\bpt)\.tsx?$/.test(file))
    .map((file) => readFileSync(new URL(file, SOURCE), "utf8"))
    .join();
  const placeholders = (text) => (text.match(/\{\w+\}/g) ?? []).sort().join();
  expect(Object.keys(pt).filter((text) => !source.includes(JSON.stringify(text)))).toEqual([]);
  expect(
    Object.entries(pt).filter(([english, translated]) => placeholders(english) !== placeholders(translated)),
  ).toEqual([]);
});

test("characters that hide or reorder text are written out, and JSON still means the same", () => {
  const json = JSON.stringify("ação\u202e\u200b\u{e0041}日本");
  expect(visible(json)).toBe(String.raw`"ação\u202e\u200b\udb40\udc41日本"`);
  expect(JSON.parse(visible(json))).toBe(JSON.parse(json));
  expect(visible("a\n\tb")).toBe("a\n\tb");
});
