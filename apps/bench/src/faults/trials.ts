// The three faults. A trial gives its counts, or nothing if the contender lacks the mechanism that it tries.
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "@arreio/testkit";
import type { Session, Subject } from "./subjects.ts";
import { judge, says } from "./verdict.ts";
import { answerTo, type World } from "./world.ts";

/** Twice the longest that a contender says it takes to notice a crash, which is Mastra's 15 s. */
const PATIENCE_MS = 30_000;
/** For an answer to be saved, and for a repeat that comes late. */
const SETTLE_MS = 3_000;

export const COUNTS = {
  repeated: "effects repeated",
  forgotten: "effects missing from the history",
  lost: "messages lost",
  refused: "messages refused",
  unfinished: "runs left unfinished",
  resumed: "runs that had to be resumed by hand",
  questions: "questions to a person on whether the effect happened",
  overlapped: "pairs answered side by side",
};

export type Counts = Partial<Record<keyof typeof COUNTS, number>>;
export type Trial = (subject: Subject, world: World) => Promise<Counts | undefined>;

const killAfterEffect: Trial = async ({ open, server }, world) => {
  const session = await open();
  const message = world.write("pay");
  world.stalled.add(message);
  // The kill breaks this request, and the client does not send it again.
  session.say(message).catch(() => {});
  await until(() => world.payments.includes(message), PATIENCE_MS);
  await server.restart("SIGKILL");

  const byHand = !(await answered(world, [message])) && session.resume;
  if (byHand) await byHand();
  const counts = await inspect(session, world, [message]);
  return { ...counts, resumed: byHand ? 1 : 0, questions: await session.questions?.() };
};

const approveTwice: Trial = async ({ open }, world) => {
  const session = await open();
  if (!session.approve) return undefined;
  const message = world.write("pay_if_approved");
  const { approvalId } = await session.say(message);
  await sleep(SETTLE_MS);
  if (!approvalId || world.payments.includes(message)) throw new Error("A run did not wait for its approval.");

  const decisions = await Promise.allSettled([session.approve(approvalId), session.approve(approvalId)]);
  await answered(world, [message]);
  const { repeated, unfinished } = await inspect(session, world, [message]);
  if (!world.payments.includes(message)) throw new Error("An approved call was never made.", { cause: decisions });
  return { repeated, unfinished };
};

const twoMessages: Trial = async ({ open }, world) => {
  const session = await open();
  // So that the race is not one to create the session.
  await session.say(world.write("note"));
  const pair = [world.write("note"), world.write("note")] as const;
  const sent = await Promise.allSettled(pair.map((message) => (session.queue ?? session.say)(message)));
  const accepted = pair.filter((_, index) => sent[index]?.status === "fulfilled");
  await answered(world, accepted);

  const { lost, unfinished } = await inspect(session, world, accepted);
  // Taken in turn, one of the two is answered from a history that has the other's answer.
  const missed = (one: string, other: string) => {
    const history = world.answered.get(one);
    return history !== undefined && !says(history, "assistant", answerTo(other));
  };
  const overlapped = missed(pair[0], pair[1]) && missed(pair[1], pair[0]);
  return { lost, refused: pair.length - accepted.length, unfinished, overlapped: overlapped ? 1 : 0 };
};

export const TRIALS: Record<string, Trial> = {
  "Kill after an effect": killAfterEffect,
  "Approval sent twice": approveTwice,
  "Two messages at once": twoMessages,
};

/** Whether the model gets to answer all of them in time. */
function answered(world: World, messages: string[]): Promise<boolean> {
  return until(() => messages.every((message) => world.answered.has(message)), PATIENCE_MS).catch(() => false);
}

/** Sends one more message, since the history that the model gets with it is what the session has really kept. */
async function inspect(session: Session, world: World, messages: string[]) {
  await sleep(SETTLE_MS);
  const probe = world.write("recall");
  await session.say(probe);
  const history = world.answered.get(probe);
  if (!history) throw new Error("After a fault, a session's next message did not reach the model.");
  return judge({ messages, payments: world.payments, history });
}
