import type { Eval, Trial } from "@arreio/client";
import { escapeHtml } from "@arreio/runtime";
import { plain } from "../output.ts";

/** XML has no way to write some characters at all. */
const xml = (text: string) => escapeHtml(plain(text.toWellFormed()).replace(/[\ufffe\uffff]/g, ""));

/** A suite for each side. */
export function junit({ name, sides, scripted }: Eval, trials: Trial[]): string {
  const suites = sides.flatMap(({ label }, side) => {
    const suite = xml(scripted ? `${label} (scripted)` : label);
    const own = trials.filter((trial) => trial.side === side);
    const count = (passed: Trial["passed"]) => own.filter((trial) => trial.passed === passed).length;
    return [
      `  <testsuite name="${suite}" tests="${own.length}" failures="${count(false)}" errors="${count(null)}">`,
      ...own.map((trial) => `    ${testCase(suite, trial)}`),
      "  </testsuite>",
    ];
  });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<testsuites name="${xml(name)}">`,
    ...suites,
    "</testsuites>",
  ].join("\n");
}

function testCase(suite: string, { name, passed, failures, notes, score }: Trial): string {
  const said = [...failures, ...notes];
  const tag = passed === null ? "error" : "failure";
  const fault = passed ? "" : `<${tag} message="${xml(said[0] ?? "")}">${xml(said.join("\n"))}</${tag}>`;
  return `<testcase classname="${suite}" name="${xml(name)}" time="${score.latencyMs / 1000}">${fault}</testcase>`;
}
