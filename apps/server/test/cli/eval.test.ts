import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Arreio } from "@arreio/client";
import { MAX_CONFIG_BYTES } from "@arreio/contract";
import { beforeAll, expect, test } from "vitest";

import { EXAMPLE, refusal, workplace } from "./bin.ts";

const { cwd, arreio, write, listening } = workplace();
const casesOf = (example) => join(EXAMPLE, `../../${example}/cases.yaml`);
const CASES = casesOf("support");

let dev = null;
beforeAll(async () => {
  dev = await listening(["dev"]);
});

const keyOf = (tenant) => new RegExp(`ak_${tenant}_\\w+`).exec(dev.stdout)[0];
const evaluate = (args, tenant = "support") =>
  arreio(["eval", ...args], { ARREIO_URL: dev.url, ARREIO_KEY: keyOf(tenant) });
const configWith = (name, from, to) => write(name, readFileSync(EXAMPLE, "utf8").replace(from, to));

test.each(["support", "invoicing", "analyst", "realty"])(
  "the cases of the example %s pass, and are labelled",
  async (example) => {
    const { code, stdout, stderr } = await evaluate([casesOf(example)], example);
    expect(stdout).toMatch(/(\d+) of \1 passed.*Scripted: a stand-in/s);
    expect(stdout).not.toContain("note:");
    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
  },
);

test("a worse config fails a comparison, which still calls no winner on so few cases", async () => {
  const worse = configWith("worse.yaml", "input.days <= 14", "input.days <= 60");
  const { code, stdout, stderr } = await evaluate([CASES, "--compare", worse, "--fail-if-drops"]);
  expect(stdout).toMatch(/postpones by no more than 14 days +pass +FAIL/);
  expect(stdout).toMatch(/Pass rate +100.0% +85.7% +-14.3 pt +-\S+ pt to \+\S+ pt +7 +-\n.*No winner/s);
  expect({ code, stderr }).toEqual({ code: 1, stderr: "arreio: The pass rate dropped by 14.3 points.\n" });

  const few = [CASES, "--case", "postpones"];
  expect((await evaluate([...few, "--compare", worse])).code).toBe(0);
  expect((await evaluate([...few, "--fail-if-drops", "--compare", worse, "1"])).code).toBe(0);
  expect((await evaluate([...few, "--config", worse])).code).toBe(1);
  expect((await evaluate([CASES, "--compare", worse, "--fail-if-drops", "15"])).code).toBe(0);
});

test("it reports as JSON and as JUnit, in which a case's text stays text", async () => {
  const cases = [{ name: '<a> & "b"\u001b[31m', agent: "support", say: "Hi.", expect: { text: { contains: "]]>" } } }];
  const file = write("odd.json", JSON.stringify({ cases }));
  expect(JSON.parse((await evaluate([file, "--json"])).stdout)).toMatchObject({
    scripted: true,
    trials: [{ name: cases[0].name, passed: false }],
  });
  const { code, stdout } = await evaluate([file, "--junit"]);
  expect(stdout).toContain('<testsuite name="version 1 (scripted)" tests="1" failures="1" errors="0">');
  expect(stdout).toContain('name="&#60;a&#62; &#38; &#34;b&#34;[31m"');
  expect([code, stdout.includes("]]>")]).toEqual([1, false]);
});

test("a run is added to a file as its author saved it, and passes there", async () => {
  const ana = new Arreio({ url: dev.url, key: keyOf("support"), user: "ana" });
  const { id } = await ana.runs.create((await ana.sessions.create({ agent: "support" })).id, {
    input: "Where is\norder 1042?",
  });
  const saved = `\ufeff${readFileSync(CASES, "utf8").trimEnd().replaceAll("\n", "\r\n")}`;
  const files = [
    write("saved.yaml", saved),
    write("flow.json", '{ "cases": [] }'),
    "new.yaml",
    "new.json",
    write("comment.yaml", "# Mine"),
    write("none.yaml", "cases: # none yet\ndefaults: { user: bob }\n"),
  ];
  for (const file of files) expect((await evaluate([file, "--from-run", id])).code).toBe(0);
  expect(readFileSync(join(cwd, "saved.yaml"), "utf8").startsWith(saved)).toBe(true);
  expect(JSON.parse(readFileSync(join(cwd, "new.json"), "utf8")).cases).toHaveLength(1);
  const full = `#${" ".repeat(MAX_CONFIG_BYTES - 20)}\ncases: []\n`;
  expect(await evaluate([write("full.yaml", full), "--from-run", id])).toEqual(refusal(/larger than.*unchanged/));
  expect(readFileSync(join(cwd, "full.yaml"), "utf8") === full).toBe(true);
  write("printed.yaml", (await evaluate(["--from-run", id])).stdout);
  for (const file of [...files, "printed.yaml"])
    expect((await evaluate([file, "--case", id.slice(-6)])).stdout).toContain("1 of 1 passed");
  expect(await evaluate(["new.yaml", "--from-run", id])).toEqual(refusal(/already/));
});

test("that run is scored as traffic", async () => {
  const { stdout } = await evaluate(["--traffic", "1h..", "--judge", "medium", "--expect", "{calls: [get_order]}"]);
  expect(stdout).toMatch(/The judge failed.*People rated none/s);
  expect((await evaluate(["--compare", "2h..", "1h.."])).stdout).toMatch(/2h\.\.: 1 of 1 passed.*No winner/s);
});

test("a fault is named with its file and line", async () => {
  const text =
    "defaults:\n  agent: suport\ncases:\n  - name: a\n    say: Hi.\n    expect:\n      notCalled: [refund]\n";
  expect((await evaluate([write("slips.yaml", text)])).stderr).toBe(
    'slips.yaml:2: defaults.agent: names "suport", which is not among the config\'s agents\n' +
      'slips.yaml:7: cases.0.expect.notCalled: names "refund", which is not among the config\'s tools\n',
  );
  expect((await evaluate([write("list.yaml", "- name: a")])).stderr).toContain("must be a mapping, with the key cases");
  expect((await evaluate([CASES, "--config", configWith("bad.yaml", "effect: read", "effect: write")])).stderr).toMatch(
    /^bad.yaml:7: /,
  );
  expect(await evaluate([])).toEqual(refusal(/Name a file of cases/));
  expect(await evaluate([CASES, "--judge", "heavy"])).toEqual(refusal(/is for traffic/));
  expect(await evaluate([CASES, "--fail-if-drops"])).toEqual(refusal(/needs --compare/));
  expect(await evaluate(["--traffic", "7d"])).toEqual(refusal(/is no window/));
});

test("a default check holds beside a case's own, in each turn, and a comparison in which nothing passes fails", async () => {
  const own = { say: "Hi.", expect: { stopReason: "completed" } };
  const cases = [
    { name: "one", ...own },
    { name: "two", turns: [own, { say: "Hi." }] },
  ];
  const defaults = { agent: "support", decide: { cancel_order: "approve" }, expect: { maxSteps: 0 } };
  const file = write("defaults.json", JSON.stringify({ defaults, cases }));
  const { code, stdout, stderr } = await evaluate([file, "--json", "--compare", "1", "--fail-if-drops"]);
  expect(JSON.parse(stdout).trials.map(({ failures }) => failures.length)).toEqual([1, 1, 2, 2]);
  expect({ code, stderr }).toEqual({ code: 1, stderr: "arreio: No trial passed on either side.\n" });

  const slip = write(
    "slip.yaml",
    "defaults:\n  expect: { notCalled: [refund] }\ncases:\n  - { name: a, agent: support, turns: [{ say: Hi., expect: { maxSteps: 1 } }] }\n",
  );
  expect((await evaluate([slip])).stderr).toMatch(/^slip.yaml:2: defaults.expect.notCalled: /);
});
