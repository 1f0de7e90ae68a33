import type { Traffic } from "@arreio/contract";
import { isFromUser, messagesOf } from "@arreio/core";
import { familyOf, notFound, type Past, type Stage } from "@arreio/runtime";
import { observe, SCRIPTED } from "../observe.ts";
import { askJudge } from "./judge.ts";
import { type Scored, scored } from "./scored.ts";

/** How much of what came before a run its judge is shown. */
const EARLIER_EVENTS = 200;
const EARLIER_MESSAGES = 6;

/** Scores a recorded run as it went. Only a judge calls a model. */
export async function scoreRun(
  { past, stage, signal }: { past: Past; stage: Stage; signal: AbortSignal },
  runId: string,
  { expect, judge }: Traffic,
): Promise<Scored> {
  const run = await past.run(runId);
  if (!run) throw notFound("run");
  const { sessionId, firstSeq, lastSeq } = run;
  const span = await past.events(sessionId, firstSeq, lastSeq);
  const family = familyOf(runId, span);
  const events = span.filter((event) => family.has(event.runId));
  const say = events.flatMap((event) => (isFromUser(event) ? event.text : [])).join("\n\n");
  const played = { say, expect, seen: observe(events, runId) };
  const result = scored([played]);
  result.score.rating = (await past.ratings([runId])).get(runId);
  if (!judge) return result;

  const before = await past.events(sessionId, Math.max(1, firstSeq - EARLIER_EVENTS), firstSeq - 1);
  const earlier = messagesOf(before).slice(-EARLIER_MESSAGES);
  const judged = await askJudge(stage.tenant, judge, { ...played, earlier }, signal);
  signal.throwIfAborted();
  const isScripted = SCRIPTED.test(stage.tenant.config.models.get(judge.model)?.name ?? "");
  const score = { ...result.score, judgeCostUsd: judged.costUsd, scripted: result.score.scripted || isScripted };
  // Even one that fails a check goes uncounted, or a judge's outage would lower the rate.
  if ("error" in judged) return { ...result, score, passed: null, notes: [`The judge failed: ${judged.error}`] };
  const words = `judge: ${judged.reason}`;
  const said = judged.pass ? { notes: [words] } : { passed: false, failures: [...result.failures, words] };
  return { ...result, ...said, score: { ...score, judged: judged.pass } };
}
