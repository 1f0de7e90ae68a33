import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { isSlacks } from "../src/slack/files.ts";
import { readable } from "../src/slack/incoming-text.ts";
import { mrkdwn } from "../src/slack/mrkdwn.ts";
import { pieces } from "../src/slack/pieces.ts";

const SEEDED = { seed: 7, numRuns: 1_000 };
const LINK = /<(?:https?:\/\/|mailto:)[^<>\s|]+(?:\|[^<>]*)?>/gi;

describe("Markdown as mrkdwn", () => {
  test.each([
    ["**bold**, *it* and ~~gone~~", "*bold*, _it_ and ~gone~"],
    ["# A **big** title\ntext", "*A big title*\n\ntext"],
    ["**two\nlines**", "*two*\n*lines*"],
    ['it\'s "1 < 2" & `a<b>`', 'it\'s "1 &lt; 2" &amp; `a&lt;b&gt;`'],
    ["snake_case_name, 2 * 3", "snake_case_name, 2 * 3"],
    ["[the *docs*](https://example.com/?a=1&b=2)", "<https://example.com/?a=1&amp;b=2|the docs>"],
    ["See https://example.com/a_b_c.", "See <https://example.com/a_b_c>."],
    ["![a chart](https://example.com/c.png)", "<https://example.com/c.png|a chart>"],
    ["- a\n  - b\n- [x] c", "• a\n    • b\n☑ c"],
    ["3. a\n4. b", "3. a\n4. b"],
    ["1. run\n   ```sh\n   ls\n     -l\n   ```", "1. run\n```\nls\n  -l\n```"],
    ["> one\n> two", "> one\n> two"],
    ["```js\nif (a < b) **c**\n```", "```\nif (a &lt; b) **c**\n```"],
    ["| item | R$ |\n|-|-|\n| **pão** | 10 |", "```\nitem  R$\npão   10\n```"],
    ["a\r\nb\r\n\r\nc", "a\nb\n\nc"],
    ["a\ud83db", "a\ufffdb"],
    ["<!channel> <@U1>", "&lt;!channel&gt; &lt;@U1&gt;"],
    ["[all](!channel) [you](@U1)", "[all](!channel) [you](@U1)"],
    ["[x](javascript:alert(1))", "[x](javascript:alert(1))"],
    ["&lt;!here&gt;", "&amp;lt;!here&amp;gt;"],
  ])("%j", (markdown, expected) => expect(mrkdwn(markdown)).toBe(expected));

  test("no piece of any text, or of any start of it, has a < that does not open a link", () => {
    const parts = ["<", ">", "!", "@", "channel", "U1", "<!here>", "<@U1|a>", "<!subteam^S1>", "&lt;", "&#60;", "\\"];
    const marks = ["[", "](", ")", "https://a.example", "|", "`", "```", "*", "\n", "\n\n", " ", "- ", "[x]: ", "<a>"];
    const text = fc.array(fc.constantFrom(...parts, ...marks), { size: "medium" }).map((all) => all.join(""));
    const holds = (markdown, end) => {
      for (const piece of pieces(mrkdwn(markdown.slice(0, end)), 200))
        expect(piece.replace(LINK, "")).not.toContain("<");
    };
    fc.assert(fc.property(text, fc.nat(600), holds), SEEDED);
  });

  test("one wide cell does not widen every row", () => {
    const table = `| a | b |\n|-|-|\n| ${"x".repeat(5_000)} | y |\n${"| 1 | 2 |\n".repeat(500)}`;
    expect(mrkdwn(table).length).toBeLessThan(30_000);
  });

  test("Markdown that is nested too deeply to parse is sent as it is", () => {
    expect(mrkdwn(`${">".repeat(15_000)} <!here>`)).toMatch(/ &lt;!here&gt;$/);
  });
});

describe("pieces", () => {
  test("end at a paragraph rather than a word", () => {
    expect(pieces("one two three four\n\nfive six seven", 30)).toEqual(["one two three four", "five six seven"]);
  });

  test("close code and open it again", () => {
    expect(pieces("```\nline one\n  line two\n```", 16)).toEqual(["```\nline one\n```", "```\n  line two\n```"]);
  });

  test("fit, lose nothing, and cut no link, entity or emoji", () => {
    const atoms = ["a", "ç", "漢", "👩‍👩‍👧", "&amp;", "<https://a.example|b c>", " ", "\n"];
    const holds = (chosen, max) => {
      const cut = pieces(chosen.join(""), max);
      expect(cut.join("").replace(/\s/g, "")).toBe(chosen.join("").replace(/\s/g, ""));
      for (const piece of cut) {
        expect(Buffer.byteLength(piece)).toBeLessThanOrEqual(max);
        expect(
          atoms
            .toReversed()
            .slice(2)
            .reduce((rest, atom) => rest.replaceAll(atom, ""), piece)
            .trim(),
        ).toBe("");
      }
    };
    const chosen = fc.array(fc.constantFrom(...atoms), { size: "medium" });
    fc.assert(fc.property(chosen, fc.integer({ min: 30, max: 90 }), holds), SEEDED);
  });
});

test.each([
  ["<@UBOT> is 1 &lt; 2 &amp;&amp; &amp;lt;?", "is 1 < 2 && &lt;?"],
  ["ask <@U2> in <#C1|sales>, <!here> or <!subteam^S1|@ops>", "ask @U2 in #sales, @here or @ops"],
  ["<http://example.com|example.com> <mailto:a@example.com|a@example.com>", "example.com a@example.com"],
  [
    "<https://example.com/?a=1&amp;b=2> <https://example.com|this>",
    "https://example.com/?a=1&b=2 [this](https://example.com)",
  ],
])("the agent reads %j as it was typed", (text, expected) => expect(readable(text, "UBOT")).toBe(expected));

test.each([
  ["https://files.slack.com/a", true],
  ["https://slack.com/a", true],
  ["http://files.slack.com/a", false],
  ["https://files.slack.com:8443/a", false],
  ["https://notslack.com/a", false],
  ["https://slack.com.example.com/a", false],
  ["https://files.slack.com@example.com/a", false],
])("whether %s may get the token", (url, expected) => {
  expect(isSlacks(new URL(url), new URL("https://slack.com/api"))).toBe(expected);
});
