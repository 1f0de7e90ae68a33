import fc from "fast-check";
import { expect, test } from "vitest";
import { expressionProblem, flagIsOn, gate, namedBy, toolSet } from "../src/index.ts";
import { callPart, configWith, given, presentWith, replied, started } from "./support.ts";

function judge(tool, input = "{}", present = undefined) {
  const config = configWith({ act: tool });
  const [run] = given(started({}, ["act"]), replied([callPart("c", "act", input)])).runs;
  return gate(config, presentWith(present ? configWith({ act: present }) : config), run, run.calls[0]);
}

test("the tool set is exactly agent ∩ user ∩ flags", () => {
  const names = ["t0", "t1", "t2", "t3"];
  const some = fc.subarray(names);
  const property = fc.property(some, some, some, some, (listed, first, second, switchedOff) => {
    const config = configWith(Object.fromEntries(names.map((name) => [name, { flag: name }])), {
      agents: { a: { instructions: "", tools: listed } },
      roles: { first: { agents: ["a"], tools: first }, second: { tools: second }, other: { tools: names } },
      flags: Object.fromEntries(names.map((name) => [name, !switchedOff.includes(name)])),
    });
    const present = presentWith(config, { roles: ["first", "second", "constructor"] });
    const { tools, withheld } = toolSet(present, namedBy(config, present.session.agent));
    expect(tools).toEqual(listed.filter((name) => [...first, ...second].includes(name) && !switchedOff.includes(name)));
    expect([...tools, ...Object.keys(withheld)].sort()).toEqual(listed);
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  [{}, "{}", "allowed", "role"],
  [{ allow: "input.n < 5" }, '{"n":4}', "allowed", "allow"],
  [{ allow: "input.n < 5" }, '{"n":"4"}', "refused", "allow"],
  [{ allow: "input.ok" }, '{"ok":{"$typeName":"google.protobuf.BoolValue","value":true}}', "refused", "allow"],
  [{ allow: 'input.who == "ana"', bind: { who: { expr: "user.id" } } }, '{"who":"bia"}', "allowed", "allow"],
  [{ bind: { who: { expr: "user.attributes.missing" } } }, "{}", "refused", "error"],
  [{ approval: { waived: "Harmless." } }, "{}", "allowed", "approval.waived"],
  [{ approval: { unless: "input.n < 5" } }, '{"n":4}', "allowed", "approval.unless"],
  [{ input: { type: "object", required: ["constructor"] } }, "{}", "refused", "schema"],
  [{}, "[]", "refused", "schema"],
  [{}, '{"id":9007199254740993}', "refused", "schema"],
])("%j with %s is %s by the rule %s", (tool, input, type, rule) => {
  expect(judge(tool, input)).toMatchObject({ type, rule });
});

test("a call that needs an approval does not pass, whichever config asks for it, and neither does a failing unless", () => {
  for (const verdict of [
    judge({ approval: {} }),
    judge({}, "{}", { approval: {} }),
    judge({ approval: { unless: "input.n < 5" } }),
  ]) {
    expect(verdict.rule).toBe("approval");
    expect(verdict.type).not.toBe("allowed");
  }
});

test("a pattern that backtracks badly elsewhere is simply not matched", () => {
  const input = { type: "object", properties: { a: { type: "string", pattern: "^(a+)+$" } } };
  expect(judge({ input }, JSON.stringify({ a: `${"a".repeat(200)}!` })).rule).toBe("schema");
});

test("an expression cannot nest its macros without bound", () => {
  expect(expressionProblem("input.a.all(x, x.all(y, y == user.id))", ["input", "user"])).toBeUndefined();
  expect(expressionProblem("input.a.all(x, x.all(y, y.all(z, z)))", ["input"])).toContain("nests");
});

test("raising a flag's percentage only adds people, in about that share", () => {
  const users = Array.from({ length: 2_000 }, (_, id) => ({ id: `${id}`, roles: [] }));
  const [none, few, many, all] = [0, 10, 50, 100].map((percent) =>
    users.filter((user) => flagIsOn("f", { enabled: true, percent }, user)),
  );
  expect([none.length, Math.round(few.length / 200), Math.round(many.length / 200), all.length]).toEqual([
    0, 1, 5, 2_000,
  ]);
  expect(few.filter((user) => !many.includes(user))).toEqual([]);
  expect(flagIsOn("f", { enabled: false, users: ["1"] }, users[1])).toBe(false);
});
