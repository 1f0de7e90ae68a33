import type { Scenario } from "../lab.ts";
import { Database } from "../measure/database.ts";
import { installPeers } from "../peers/install.ts";
import { figure, type Report, sum } from "../report.ts";
import { startPostgres } from "../services/index.ts";
import { ARREIO, SUBJECTS, type Subject } from "./subjects.ts";
import { COUNTS, type Counts, TRIALS, type Trial } from "./trials.ts";
import { World } from "./world.ts";

/** Asking is what Arreio promises to do about a call whose outcome it cannot know. */
const NO_FAULT = "questions";

interface Entrant {
  name: string;
  subject: Subject;
  world: World;
}

export const faults: Scenario = async (lab, { rounds }) => {
  await installPeers();
  const postgres = await lab.keep(startPostgres(), (service) => service.stop());
  const entrants: Entrant[] = [];
  for (const [name, start] of Object.entries(SUBJECTS)) {
    const database = await Database.create(lab, postgres, `faults_${entrants.length}`);
    const world = new World();
    entrants.push({ name, world, subject: await start(lab, database.url, await world.start(lab)) });
  }

  const report: Report = { title: `Faults: counts over ${rounds} trials of each`, figures: {}, targets: [] };
  for (const [fault, trial] of Object.entries(TRIALS)) {
    // Side by side, since a trial is mostly waiting.
    const results = await Promise.all(entrants.map((entrant) => repeat(trial, entrant, rounds)));
    for (const key of Object.keys(COUNTS) as (keyof Counts)[]) {
      const label = `${fault}: ${COUNTS[key]}`;
      for (const { name, trials } of results) {
        const counts = trials.flatMap((counts) => counts?.[key] ?? []);
        if (counts.length === 0) continue;
        report.figures[label] = { ...report.figures[label], [name]: figure([sum(counts)]) };
        if (name === ARREIO && key !== NO_FAULT) {
          report.targets.push({ name: `the count of "${label}"`, measured: sum(counts), atMost: 0 });
        }
      }
    }
  }
  return report;
};

async function repeat(trial: Trial, { name, subject, world }: Entrant, rounds: number) {
  const trials: (Counts | undefined)[] = [];
  try {
    while (trials.length < rounds) trials.push(await trial(subject, world));
  } catch (cause) {
    throw new Error(`A trial of ${name} could not be judged.\n${subject.server.output}`, { cause });
  }
  return { name, trials };
}
