import { type Arreio, ArreioError, type Eval, type EvalCase, type NewEval } from "@arreio/client";
import { isJsonObject } from "@arreio/core";
import { readDocument } from "../../config/document.ts";
import { versionIn } from "../flags.ts";
import { parseTime } from "../times.ts";
import { Faults, inFile, readCases } from "./case-files.ts";

export interface EvalOptions {
  config?: string;
  compare?: string[];
  case?: string;
  traffic?: string;
  agent?: string;
  sample?: number;
  expect?: string;
  judge?: string;
  criteria?: string;
}

const FOR_TRAFFIC = ["traffic", "agent", "sample", "expect", "judge", "criteria"] as const;
const FOR_CASES = ["config", "case"] as const;

/** Plans on the server the eval that the command line asks for. */
export async function createEval(client: Arreio, files: string[], options: EvalOptions): Promise<Eval> {
  const hasCases = files.length > 0;
  const stray = (hasCases ? FOR_TRAFFIC : FOR_CASES).find((flag) => options[flag] !== undefined);
  if (stray)
    throw new Error(hasCases ? `--${stray} is for traffic, and takes no cases.` : `--${stray} needs a file of cases.`);
  return hasCases ? ofCases(client, files, options) : client.evals.create(await ofTraffic(options));
}

async function ofCases(client: Arreio, files: string[], options: EvalOptions): Promise<Eval> {
  const all = (await Promise.all(files.map(readCases))).flat();
  const cases = all.filter(({ value }) => `${isJsonObject(value) && value.name}`.includes(options.case ?? ""));
  if (cases.length === 0)
    throw new Error(all.length > 0 ? `No case has "${options.case}" in its name.` : "There is no case.");
  const present = async () => `${(await client.config.get()).version}`;
  const needsPresent = options.config === undefined && (options.compare?.length ?? 0) < 2;
  const sides = sidesOf(needsPresent ? await present() : options.config, options.compare, "--config");
  const configs = await Promise.all(sides.map(configOf));

  const body = { name: nameOf(files), cases: cases.map(({ value }) => value as EvalCase), configs };
  return client.evals.create(body).catch((error) => {
    const placed = (error instanceof ArreioError ? (error.problem.errors ?? []) : []).flatMap(({ path, message }) => {
      const [top, index, ...within] = path.split(".");
      return (top === "cases" && cases[Number(index)]?.place(within, message)) || [];
    });
    throw placed.length > 0 ? new Faults("", placed) : error;
  });
}

async function configOf(choice: string): Promise<NonNullable<NewEval["configs"]>[number]> {
  const version = versionIn(choice);
  if (version !== undefined) return { config: version };
  const { text, errors } = await (await import("../check.ts")).examine(choice);
  if (text === undefined || errors.length > 0) throw new Faults(choice, errors);
  return { label: nameOf([choice]), config: readDocument(Buffer.from(text)).value };
}

async function ofTraffic({ traffic, compare, agent, sample, expect, judge, criteria }: EvalOptions): Promise<NewEval> {
  if (traffic === undefined && !compare) throw new Error("Name a file of cases, or a window with --traffic.");
  if (criteria !== undefined && judge === undefined) throw new Error("--criteria needs --judge.");
  const sides = sidesOf(traffic, compare, "--traffic");
  if (compare && sides.length < 2) throw new Error("--compare needs two windows, or one beside --traffic.");
  const checks = async (text: string) => readDocument(Buffer.from(text), "checks such as stopReason").value;
  return {
    name: nameOf(["traffic", ...sides]),
    traffic: {
      windows: sides.map((label) => ({ label, agent, ...windowOf(label) })),
      sample,
      expect: expect === undefined ? undefined : await checks(expect).catch(inFile("--expect")),
      judge: judge === undefined ? undefined : { model: judge, criteria },
    },
  };
}

function sidesOf(first: string | undefined, compared: string[] = [], flag: string): string[] {
  const sides = [first ?? [], compared].flat();
  if (sides.length > 2)
    throw new Error(`--compare takes two sides, or one beside ${flag}. Put files of cases before it.`);
  return sides;
}

function windowOf(text: string): { since?: string; until?: string } {
  const ends = text.split("..");
  const refuse = (advice: string) => new Error(`"${text}" is no window. ${advice}`);
  if (ends.length !== 2) throw refuse("Write SINCE..UNTIL, such as 7d.. or 14d..7d.");
  try {
    const [since, until] = ends.map((end) => (end ? parseTime(end) : undefined));
    return { since, until };
  } catch (error) {
    throw refuse(`One of its ends is no time. ${(error as Error).message}`);
  }
}

/** The server takes 200 characters, and a path's end says most. */
function nameOf(parts: string[]): string {
  return parts.join(" ").slice(-200).toWellFormed();
}
