import { type Command, InvalidArgumentError, Option } from "commander";
import { JSON_FLAG } from "../flags.ts";

const EXAMPLES = `
  arreio eval cases.yaml                                 under the present config
  arreio eval cases.yaml --compare new.yaml --fail-if-drops
  arreio eval cases.yaml --from-run RUN                  add a recorded run as a case
  arreio eval --traffic 7d.. --judge heavy               score the last week's runs
  arreio eval --compare 14d..7d 7d..                     set two weeks side by side`;

export function evalCommands(program: Command): void {
  program
    .command("eval")
    .description("run cases, or score recorded traffic, with an admin key; no tool has an effect")
    .argument("[files...]", "cases, in YAML or JSON")
    .addOption(new Option("--config <config>", "a file or a version, in place of the present one").conflicts("traffic"))
    .option("--compare <sides...>", "a second config or window to set beside the first, or both")
    .option("--case <text>", "only the cases whose names have this")
    .option("--traffic <window>", "score the runs of SINCE..UNTIL; each is a time, a duration ago, or empty")
    .option("--agent <name>", "only this agent's traffic")
    .option("--sample <runs>", "the most runs of each window (default: 200)", count)
    .option("--expect <yaml>", "the checks for traffic (default: {stopReason: completed})")
    .option("--judge <model>", "a model of the config, which grades each run of the traffic")
    .option("--criteria <text>", "what the judge is to pass")
    .option("--from-run <run>", "make a case of this run, and add it to the file or print it")
    .option("--fail-if-drops [points]", "exit with 1 if the pass rate or the precision drops by more", points)
    .option("--concurrency <trials>", "how many run at once (default: 4)", count)
    .option(...JSON_FLAG)
    .addOption(new Option("--junit", "report as JUnit XML").conflicts("json"))
    .addHelpText("after", EXAMPLES)
    .action(async (files, options) => (await import("./eval.ts")).evaluate(files, options));
}

function count(text: string): number {
  if (!/^[1-9]\d{0,3}$/.test(text)) throw new InvalidArgumentError("Write a whole number from 1 to 9999.");
  return Number(text);
}

function points(text: string): number {
  if (!/^\d{1,2}(\.\d+)?$/.test(text)) throw new InvalidArgumentError("Write percentage points, such as 2.5.");
  return Number(text);
}
