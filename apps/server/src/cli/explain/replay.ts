import type { Arreio, ConfigChoice, NewReplay, RunFilter } from "@arreio/client";
import { type LocatedProblem, readDocument } from "../../config/document.ts";
import { readConfigSource, rethrowPlaced } from "../config-source.ts";
import { connect } from "../connect.ts";
import { reportInvalid } from "../findings.ts";
import { versionIn } from "../flags.ts";
import { print } from "../outline.ts";
import { type Reporting, report } from "../output.ts";
import { progressBar } from "../progress.ts";
import { type Findings, summaryOf } from "./replay-summary.ts";

type Options = Reporting & RunFilter & { config?: string; failOnChange?: boolean };

export async function replay(runId: string | undefined, options: Options): Promise<void> {
  const { json, config: choice, failOnChange, ...filter } = options;
  if (runId !== undefined && Object.keys(filter).length > 0) throw new Error("Give a run or filters, and not both.");
  if (failOnChange && choice === undefined) throw new Error("--fail-on-change needs --config.");
  try {
    const findings = await withConfig(choice, (config) =>
      replayAll(connect("the tenant's admin key"), { ...filter, runId, config }, progressBar()),
    );
    if (json) report(options, findings, []);
    else print(summaryOf(findings, choice !== undefined));
    process.exitCode = findings.mismatches.length > 0 || (failOnChange && findings.changes.length > 0) ? 1 : 0;
  } catch (error) {
    reportInvalid(`${choice}`, error, options);
  }
}

/** What the server finds wrong with a file is thrown as `InvalidConfig`, with the file's own lines. */
async function withConfig(choice: string | undefined, use: (config?: ConfigChoice) => Promise<Findings>) {
  if (choice === undefined) return use();
  const version = versionIn(choice);
  if (version !== undefined) return use(version);
  const { text, place } = await readConfigSource(choice);
  const { value, lineOf } = readDocument(Buffer.from(text));
  const locate = (problem: LocatedProblem) => place({ ...problem, line: lineOf(problem.path.split(".")) });
  return use(value).catch(rethrowPlaced(locate));
}

export async function replayAll(
  client: Arreio,
  request: NewReplay,
  bar?: ReturnType<typeof progressBar>,
): Promise<Findings> {
  const all: Findings = { sessions: 0, runs: 0, requests: 0, mismatches: [], calls: 0, changes: [] };
  try {
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const page = await client.replay({ ...request, cursor });
      for (const key of ["sessions", "runs", "requests", "calls"] as const) all[key] += page[key];
      all.mismatches.push(...page.mismatches);
      all.changes.push(...page.changes);
      bar?.show(all.sessions, all.sessions + page.sessionsLeft);
      cursor = page.nextCursor;
    }
    return all;
  } finally {
    bar?.end();
  }
}
