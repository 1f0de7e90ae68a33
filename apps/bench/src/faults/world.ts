// The model and the bank of the fault table. They live in this process, so they see every crash and forget nothing.
import { setTimeout as sleep } from "node:timers/promises";
import { type Script, type SeenMessage, startModelServer, startTarget, type TargetHandler } from "@arreio/testkit";
import { z } from "zod";
import type { Lab } from "../lab.ts";
import type { PeerAgent } from "../peers/peer.ts";

/** How long the model and the bank take, so that two requests which are sent at once do overlap. */
const WORK_MS = 500;
const MAX_STEPS = 10;
const MESSAGE = /(pay|pay_if_approved|note|recall) \[\d+\]/;

/** The first two are also the tools that they ask for. */
type Verb = "pay" | "pay_if_approved" | "note" | "recall";

const Payment = z.object({ message: z.string() });

export function answerTo(message: string): string {
  return `Done: ${message}.`;
}

export class World {
  /** For each request to the bank, the message that asked for it. The bank acts on every one. */
  readonly payments: string[] = [];
  /** The bank never answers the first request for these messages. */
  readonly stalled = new Set<string>();
  /** The history from which the model last answered each message. */
  readonly answered = new Map<string, SeenMessage[]>();
  #messages = 0;

  /** A message that is no part of any other. */
  write(verb: Verb): string {
    return `${verb} [${++this.#messages}]`;
  }

  /** Gives the agent that uses this world. */
  async start(lab: Lab): Promise<PeerAgent> {
    const model = await lab.keep(startModelServer({ script: this.#model, record: false }), (server) => server.close());
    const bank = await lab.keep(startTarget(this.#bank), (server) => server.close());
    const tool = {
      description: "Pays a bill.",
      parameters: { type: "object", properties: { message: { type: "string" } }, required: ["message"] },
      method: "POST" as const,
      url: `${bank.url}/payments`,
    };
    return {
      model: "stub",
      modelUrl: `${model.url}/v1`,
      instructions: "You pay bills.",
      maxSteps: MAX_STEPS,
      tools: [
        { ...tool, name: "pay" },
        { ...tool, name: "pay_if_approved", approval: true },
      ],
    };
  }

  /** Makes the last message's call, and then answers, whatever came of it. So any repeat is the contender's own. */
  readonly #model: Script = async ({ messages }) => {
    const asked = messages.findLastIndex(({ role, text }) => role === "user" && MESSAGE.test(text));
    const [message, verb] = MESSAGE.exec(messages[asked]?.text ?? "") ?? [];
    if (!message || !verb) return { error: { status: 400, message: "The history has no message." } };
    const called = messages.slice(asked).some(({ role }) => role === "tool");
    if (verb.startsWith("pay") && !called) return { calls: [{ name: verb, input: { message } }] };
    if (verb === "note") await sleep(WORK_MS);
    this.answered.set(message, messages);
    return { text: answerTo(message) };
  };

  readonly #bank: TargetHandler = async ({ body, closed }) => {
    const { message } = Payment.parse(body);
    this.payments.push(message);
    await (this.stalled.delete(message) ? closed : sleep(WORK_MS));
    return { body: { paid: true } };
  };
}
