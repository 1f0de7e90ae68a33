import fc from "fast-check";
import { expect, test } from "vitest";
import { split } from "../src/split.ts";
import { toWhatsApp } from "../src/whatsapp/markup.ts";
import { spellings } from "../src/whatsapp/senders.ts";

test.each([
  ["**bold**, *italic*, ~~gone~~ and `a **b**`", "*bold*, _italic_, ~gone~ and `a **b**`"],
  ["## A **title**\ntext", "*A title*\n\ntext"],
  [
    "[site](https://a.example/x_y) or https://b.example/a_b_c",
    "site (https://a.example/x_y) or https://b.example/a_b_c",
  ],
  ["* one\n* two\n  * inner", "- one\n- two\n  - inner"],
  ["3. a\n4. b", "3. a\n4. b"],
  ["```js\nconst a = **b**;\n```", "```const a = **b**;```"],
  ["| Flat | Price |\n|---|---|\n| A | 1 |\n| B | 2 |", "*Flat*: A\n*Price*: 1\n\n*Flat*: B\n*Price*: 2"],
  ["> quoted\n> twice", "> quoted\n> twice"],
  ["a < b && c > d, <b>x</b> &amp; snake_case_name, 2*3*4", "a < b && c > d, <b>x</b> &amp; snake_case_name, 2*3*4"],
  ["R$ 1.000\nlinha dois", "R$ 1.000\nlinha dois"],
  ["42.", "42."],
  [`${">".repeat(10_000)} deep`, `${">".repeat(10_000)} deep`],
])("Markdown becomes WhatsApp's markup (%#)", (markdown, expected) => {
  expect(toWhatsApp(markdown)).toBe(expected);
});

test("a split keeps every character in order, within the limit, and cuts none in two", () => {
  const piece = fc.constantFrom("a", "word ", ". ", "\n", "\n\n", "👨‍👩‍👧", "é", "😀", "   ");
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 300, size: "max" }), fc.integer({ min: 30, max: 200 }), (pieces, max) => {
      const parts = split(pieces.join(""), max);
      expect(parts.join("").replace(/\s/g, "")).toBe(pieces.join("").replace(/\s/g, ""));
      for (const part of parts)
        expect(part.length <= max && part.isWellFormed() && !/^\u200d|\u200d$/.test(part)).toBe(true);
    }),
    { seed: 7 },
  );
});

test("a code block that is split is whole in each part", () => {
  const parts = split(`\`\`\`${"line of code\n".repeat(20)}end\`\`\``, 100);
  expect(parts.length).toBeGreaterThan(2);
  for (const part of parts) expect([part.length <= 100, /^```[^`]+```$/.test(part)]).toEqual([true, true]);
});

test.each([
  ["5511987654321", ["5511987654321", "551187654321"]],
  ["551187654321", ["551187654321", "5511987654321"]],
  ["551197654321", ["551197654321", "5511997654321"]],
  // A landline, and a mobile that would read as one.
  ["551132654321", ["551132654321"]],
  ["5511932654321", ["5511932654321"]],
  ["5215512345678", ["5215512345678", "525512345678"]],
  ["15550001111", ["15550001111"]],
])("%s is also known by its other spellings", (phone, expected) => {
  expect(spellings(phone)).toEqual(expected.flatMap((digits) => [digits, `+${digits}`]));
});
