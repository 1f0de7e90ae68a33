import { expect, test } from "vitest";
import { withRules } from "../../src/cli/rules/rules-file.ts";

const RULE = 'Diga: "olá"\n# sempre';
const QUOTED = JSON.stringify(RULE);
const add = (text, agent = "a") => withRules(Buffer.from(text), { agents: { [agent]: { rules: [RULE] } } });

// What is between « and » is what is added, and % is the rule.
test.each([
  "agents:\n  a:\n    tools: [x] # why\n«    rules:\n      - %\n»\n  # next\n  b: { tools: [y] }\n",
  "agents:\n    a:\n        instructions: |\n            Hi.\n«        rules:\n          - %\n»\nroles: {}\n",
  "agents:\n  a:\n    limits:\n      steps: 3«\n    rules:\n      - %\n»",
  "agents:\n  a:\n    rules:\n    - Old # kept\n«    - %\n»    tools: []\n",
  "agents:\n  a:\n    rules: [ Old«, %», ] # kept\n",
  "agents:\n  a:\n    rules: [«%»]\n",
  "agents:\n  a: { tools: [x]«, rules: [%]» }\n",
  'agents:\n  b: &b\n    rules: [Old]\n  a:\n    <<: *b\n«    rules:\n      - "Old"\n      - %\n»',
  "\ufeffagents:\r\n  a:\r\n    tools: []\r\n«    rules:\r\n      - %\r\n»",
  '{\n\t"agents": {\n\t\t"a": {\n\t\t\t"rules": [\n\t\t\t\t"Old"«,\n\t\t\t\t%»\n\t\t\t]\n\t\t}\n\t}\n}\n',
])("a rule is added once, and nothing else changes: %j", (marked) => {
  const after = marked.replace(/[«»]/g, "").replace("%", QUOTED);
  expect(add(marked.replace(/«.*»/s, ""))).toEqual({ text: after, added: 1, missing: [] });
  expect(add(after)).toEqual({ text: after, added: 0, missing: [] });
});

test.each([
  "agents:\n  a: &a\n    tools: []\n  b: *a\n",
  "agents:\n  b: &b\n    tools: []\n  a: *b\n",
  "agents:\n  a: &a\n    tools: []\n  b:\n    <<: *a\n",
  "agents:\n  b:\n    rules: &r [Old]\n  a:\n    rules: *r\n",
])("no rule reaches another agent through an anchor: %j", (text) => {
  expect(() => add(text)).toThrow("anchors");
});

test("an agent that the file lacks is named", () => {
  expect(add("agents: {}\n", "constructor")).toEqual({ text: "agents: {}\n", added: 0, missing: ["constructor"] });
});
