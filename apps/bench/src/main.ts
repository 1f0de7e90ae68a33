import { availableParallelism, cpus, loadavg } from "node:os";
import { parseArgs } from "node:util";
import { inLab, orUsage, wholeNumber } from "./command.ts";
import { facts } from "./context/facts.ts";
import { preparation } from "./context/preparation.ts";
import { reads } from "./context/reads.ts";
import { tokens } from "./context/tokens.ts";
import { approval } from "./durability/approval.ts";
import { takeover } from "./durability/takeover.ts";
import { waiting } from "./durability/waiting.ts";
import { faults } from "./faults/faults.ts";
import { knowledge } from "./knowledge/knowledge.ts";
import type { Scenario } from "./lab.ts";
import { peers } from "./peers/scenario.ts";
import { missed, present, type Report } from "./report.ts";
import { endurance } from "./scale/endurance.ts";
import { flood } from "./scale/flood.ts";
import { history } from "./scale/history.ts";
import { idle } from "./scale/idle.ts";
import { streams } from "./scale/streams.ts";
import { tenants } from "./scale/tenants.ts";
import { backgroundTurn, streamedTurn } from "./turn/scenarios.ts";

const SCENARIOS: Record<string, Scenario> = {
  turn: streamedTurn,
  background: backgroundTurn,
  peers,
  faults,
  history,
  streams,
  tenants,
  flood,
  idle,
  endurance,
  takeover,
  approval,
  waiting,
  facts,
  prepare: preparation,
  tokens,
  reads,
  knowledge,
};

/** These install the peers, or take a quarter of an hour. */
const ONLY_BY_NAME = ["peers", "faults", "tenants", "endurance"];

const USAGE = `Usage: npm run bench -- [--only ${Object.keys(SCENARIOS).join(",")}] [--rounds N] [--waiting N] [--tenants N] [--turns N] [--questions FILE] [--profile] [--json]`;

function readOptions() {
  const { values } = parseArgs({
    options: {
      only: { type: "string" },
      rounds: { type: "string", default: "3" },
      waiting: { type: "string", default: "10000" },
      tenants: { type: "string", default: "1000" },
      turns: { type: "string", default: "100000" },
      questions: { type: "string" },
      profile: { type: "boolean", default: false },
      json: { type: "boolean", default: false },
    },
  });
  const names = values.only?.split(",") ?? Object.keys(SCENARIOS).filter((name) => !ONLY_BY_NAME.includes(name));
  const unknown = names.find((name) => !Object.hasOwn(SCENARIOS, name));
  if (unknown !== undefined) throw new Error(`There is no scenario "${unknown}".`);
  if (process.platform !== "linux") throw new Error("The benchmark reads CPU time from /proc, so it needs Linux.");
  return {
    ...values,
    names,
    rounds: wholeNumber("rounds", values.rounds, 1),
    tenantCount: wholeNumber("tenants", values.tenants, 2),
    turnCount: wholeNumber("turns", values.turns, 1),
    waitingRuns: wholeNumber("waiting", values.waiting, 1),
  };
}

const options = orUsage(USAGE, readOptions);

const machine = { cpu: cpus()[0]?.model, cores: availableParallelism(), load: loadavg()[0], node: process.version };
if (!options.json) console.log(`${machine.cores} cores of ${machine.cpu}, load ${machine.load}, Node ${machine.node}`);

const reports: Record<string, Report> = {};
for (const [name, scenario] of Object.entries(SCENARIOS)) {
  if (!options.names.includes(name)) continue;
  const profileFile = options.profile ? `arreio-${name}.cpuprofile` : undefined;
  reports[name] = await inLab((lab) => scenario(lab, { ...options, profileFile }));
  if (!options.json) console.log(`\n${present(reports[name])}`);
}

if (options.json) console.log(JSON.stringify({ machine, scenarios: reports }, null, 2));
// The profiler has a cost of its own, so a profiled run is not held to the targets.
process.exit(!options.profile && Object.values(reports).some(({ targets }) => targets.some(missed)) ? 1 : 0);
