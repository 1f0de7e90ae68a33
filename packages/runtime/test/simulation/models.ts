import { NO_USAGE } from "@arreio/core";
import { OFFERED } from "./tenant.ts";

export const ORDERS = ["o1", "o2"];

/** Fills the small models' windows within a few turns. */
const TOKENS_PER_MESSAGE = 120;

const STALLS_ABOVE = 4;
const STALLED = { kind: "retryable", cause: "stalled" };
const FAILURES = [
  { kind: "retryable" },
  { kind: "retryable", retryAfterMs: 8_000 },
  STALLED,
  { kind: "overflow" },
  { kind: "fatal" },
  { kind: "fatal", badContent: true },
];

/** A model that calls tools at random, and is as strict about its history as any provider. */
export class Models {
  #world;
  #favourites;
  /** Messages that kill every process that sends them on. */
  #poison = new Set();
  /** Whether it talks at length, and stalls on every long request. */
  #wordy;
  /** How often its answer fails the agent's check. A run fails only after two in a row. */
  #vagueness;

  constructor(world) {
    this.#world = world;
    // A few tools for each seed, so that calls meet each other.
    this.#favourites = Array.from({ length: world.between(2, 5) }, () => world.pick(OFFERED));
    // One brings text from outside, and the other has an `unless` for that to end. Chance seldom pairs them.
    if (world.chance(0.1)) this.#favourites = ["render", "refund"];
    else if (world.chance(0.15)) this.#favourites.push("errand", "consult");
    this.#vagueness = world.pick([0.1, 0.1, 0.1, 0.8]);
    this.#wordy = world.chance(0.1);
  }

  async call(process, { request, signal, onDelta, onCall }) {
    const world = this.#world;
    const problem = historyProblem(request.messages);
    world.check(!problem, "every history is valid", problem);

    const { text: last } = request.messages.at(-1);
    if (last?.startsWith("<message") && world.fault("poison", 0.01)) this.#poison.add(last);
    if (this.#poison.has(last)) process.die();

    const failed = (failure) => ({ type: "failure", failure: { message: "No.", ...failure }, usage: NO_USAGE });
    const pieces = [world.newId(world.fault("vague", this.#vagueness) ? "Maybe" : "Said"), " and mo", "re."];
    if (this.#wordy) pieces.push(" And so on.".repeat(world.between(40, 160)));
    if (world.fault("indiscreet", 0.03)) pieces.push(" It is classi", "fied.");
    for (const piece of pieces) {
      await process.hop(world.between(1, 300));
      if (signal.aborted) return failed({ kind: "retryable" });
      onDelta("text", piece);
    }

    const callOdds = request.messages.at(-1).role === "tool" ? 0.35 : 0.8;
    const count = onCall && world.stormy && world.chance(callOdds) ? world.between(1, 3) : 0;
    const parts = [{ type: "text", text: pieces.join("") }, ...Array.from({ length: count }, () => this.#newCall())];
    for (const call of parts.slice(1)) {
      onCall(call);
      await process.hop(world.between(0, 100));
      if (signal.aborted) return failed({ kind: "retryable" });
    }
    if (world.stormy && this.#wordy && request.messages.length > STALLS_ABOVE) return failed(STALLED);
    if (world.fault("model failed", 0.1)) return failed(world.pick(FAILURES));

    const finish = world.fault("model cut short", 0.03) ? world.pick(["refusal", "length"]) : "stop";
    return {
      type: "reply",
      parts,
      finish,
      usage: { ...NO_USAGE, inputTokens: request.messages.length * TOKENS_PER_MESSAGE },
    };
  }

  #newCall() {
    const world = this.#world;
    const name = world.fault("tool invented", 0.02) ? "annul" : world.pick(this.#favourites);
    const order = { order: world.pick(ORDERS), amount: world.pick([5, 50, 500]) };
    const input = JSON.stringify({ consult: { task: "Look into it." }, transfer: {} }[name] ?? order);
    return { type: "call", id: "repeats", name, arguments: world.fault("bad arguments", 0.02) ? "{" : input };
  }
}

function historyProblem(messages) {
  if (messages[0]?.role !== "user") return "it does not start with the user";
  if (messages.at(-1).role === "assistant") return "it ends with the model";
  const ids = new Set();
  let unanswered = [];
  for (const { role, text, parts = [], results = [] } of messages) {
    if (`${results.map(({ id }) => id)}` !== `${unanswered}`) return `the calls [${unanswered}] lack their results`;
    if (role !== "user" && parts.length + results.length === 0) return "a message is empty";
    if ([{ text }, ...parts, ...results].some((part) => part.text?.trim() === "")) return "a text is blank";
    const calls = parts.filter(({ type }) => type === "call");
    for (const call of calls) {
      if (ids.has(call.id)) return `the id ${call.id} repeats`;
      if (!/^\{.*\}$/.test(call.arguments)) return `the arguments of ${call.id} are no object`;
      ids.add(call.id);
    }
    unanswered = calls.map(({ id }) => id);
  }
  return undefined;
}
