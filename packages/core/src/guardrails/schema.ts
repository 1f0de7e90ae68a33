import { z } from "zod";
import { name } from "../config/values.ts";
import { compileCost, MAX_COMPILE_COST } from "../patterns.ts";
import { DETECTOR_KINDS } from "./detectors.ts";
import { foldPhrase } from "./phrases.ts";
import { compileProgram } from "./program.ts";

const MAX_RULES = 32;
const MAX_PATTERN_CHARS = 500;
const MAX_PHRASE_CHARS = 100;
/** For all the rules of a list together. */
const MAX_TOTAL_PHRASE_CHARS = 50_000;

const guardRule = z
  .strictObject({
    action: z.enum(["block", "redact"]),
    name: name.describe("Stands for the rule in alerts, and in the mask.").optional(),
    words: z
      .array(z.string().max(MAX_PHRASE_CHARS, { abort: true }))
      .min(1)
      .describe("Whole words or phrases. Case, accents, spacing and invisible characters are ignored.")
      .optional(),
    pattern: z.string().max(MAX_PATTERN_CHARS, { abort: true }).describe("A regular expression (RE2).").optional(),
    detect: z.array(z.enum(DETECTOR_KINDS)).min(1).optional(),
  })
  .refine(({ words, pattern, detect }) => [words, pattern, detect].filter((key) => key !== undefined).length === 1, {
    error: "must have exactly one of words, pattern and detect",
  });

export type GuardRule = z.infer<typeof guardRule>;

export const guardRules = z
  .array(guardRule)
  .max(MAX_RULES, { abort: true, error: `must have at most ${MAX_RULES} rules` })
  .superRefine((rules, context) => {
    const refuse = (message: string, ...path: PropertyKey[]) => context.addIssue({ code: "custom", message, path });
    let phraseChars = 0;
    let cost = 0;
    for (const [index, { words = [], pattern }] of rules.entries()) {
      phraseChars += words.reduce((sum, phrase) => sum + phrase.length, 0);
      if (phraseChars > MAX_TOTAL_PHRASE_CHARS) {
        return refuse(`takes the words of these rules past ${MAX_TOTAL_PHRASE_CHARS} characters`, index, "words");
      }
      const blank = words.findIndex((phrase) => foldPhrase(phrase) === "");
      if (blank >= 0) refuse("must have a visible character", index, "words", blank);

      if (pattern === undefined) continue;
      cost += compileCost(pattern);
      if (cost > MAX_COMPILE_COST) {
        const cause = "use fewer counted repeats, \\p classes or wide ranges that ignore case";
        return refuse(`is too large, with the patterns before it: ${cause}`, index, "pattern");
      }
      try {
        compileProgram(pattern);
      } catch (error) {
        refuse((error as Error).message.replace("error parsing regexp:", "is not valid RE2:"), index, "pattern");
      }
    }
  })
  .default([]);
