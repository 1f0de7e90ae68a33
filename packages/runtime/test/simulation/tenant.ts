import { BUILT_IN, compileConfig, configSchema, HARNESS_TOOLS, toolBase } from "@arreio/core";

export const TENANT = { id: "acme", uid: "acme" };
export const USERS = ["ana", "bo"];
export const AGENTS = ["helper", "undoer", "hasty", "thorough"];
/** A refund of up to this needs no approval. */
export const SMALL_REFUND = 10;
export const CALLBACK_TIMEOUT_MS = 15_000;

/** What any model call costs. Twice as much is reserved for it. */
export const STEP_USD = 0.01;

const ref = { ref: { expr: "call.id" } };
const reconcile = { tool: "find", input: ref, happened: "result.found", absent: "!result.found" };
const write = { effect: "reversible" };

export const TOOLS = {
  read: {},
  find: {},
  balance: {},
  escalate: { type: BUILT_IN },
  ask_user: { type: BUILT_IN },
  recall: { type: BUILT_IN },
  sleep: { type: BUILT_IN },
  wait_for_signal: { type: BUILT_IN },
  email: { ...write, flag: "email" },
  book: { ...write, idempotent: true, undo: { tool: "release", input: ref } },
  invoice: { ...write, once: "input.order", reconcile, undo: { tool: "annul", input: ref } },
  ship: { ...write, idempotent: true, once: "input.order", critical: true, undo: { tool: "release", input: ref } },
  refund: {
    effect: "irreversible",
    once: "input.order",
    lookup: { tool: "balance" },
    approval: {
      by: ["manager"],
      timeout: "30s",
      unless: `input.amount <= ${SMALL_REFUND}.0`,
      summary: "lookup.balance",
    },
  },
  pay: { effect: "irreversible", idempotent: true, reconcile, approval: { by: ["manager"], timeout: "20s" } },
  render: {
    ...write,
    untrusted: true,
    callback: { timeout: `${CALLBACK_TIMEOUT_MS}ms` },
    reconcile,
    undo: { tool: "annul", input: ref },
  },
  release: { ...write, idempotent: true },
  annul: write,
};
const order = { order: { expr: "input.order" }, amount: { expr: "input.amount" } };
export const ERRAND = [
  { call: "book", input: order },
  { reply: "Booked." },
  { call: "invoice", input: order },
  { call: "pay", input: order, expired: [{ reply: "Too late." }] },
  { wait: { for: "2s" } },
  { call: "email", input: order },
];
/** These reach no target. */
export const HARNESS = {
  errand: { type: "flow", input: { type: "object" }, steps: ERRAND },
  consult: { type: "delegate", agent: "undoer" },
  transfer: { type: "handoff", agent: "helper" },
};
/** What the model is offered. */
export const OFFERED = Object.keys({ ...TOOLS, ...HARNESS }).filter(
  (name) => !["find", "balance", "release", "annul"].includes(name),
);
/** All that the role `viewer` grants. A `clerk` has every tool. */
const VIEWERS_TOOLS = ["read", "ask_user", "sleep", "wait_for_signal", "book"];

const agent = { instructions: "Help.", tools: OFFERED, limits: { steps: 5 } };
const parseTool = (name, tool) =>
  toolBase.parse({
    type: "test",
    description: name,
    effect: "read",
    input: { type: "object" },
    timeout: "2s",
    ...tool,
  });
const document = configSchema([toolBase]).parse({
  providers: { p: { type: "anthropic" } },
  models: {
    medium: { provider: "p", name: "m" },
    light: { provider: "p", name: "l", contextWindow: 1_000, fallback: "medium" },
    heavy: { provider: "p", name: "h", contextWindow: 1_000, fallback: "light" },
  },
  budgets: { tenant: { dailyUsd: 1_000 } },
  agents: {
    helper: { ...agent, policy: { followUps: [{ after: "20s", text: "Still there?" }] } },
    undoer: { ...agent, onFailure: "undo", context: { keepTurns: 1, maxTokens: 1_200 } },
    hasty: { ...agent, onFailure: "undo", limits: { steps: 3, time: "3s", costUsd: 0.03 } },
    thorough: {
      ...agent,
      model: "heavy",
      context: { keepTurns: 1, maxTokens: 1_000 },
      routing: { flag: "routing" },
      answer: { success: '!output.contains("Maybe")', retries: 1 },
      guardrails: {
        output: [
          { words: ["and more"], action: "redact" },
          { words: ["classified"], action: "block" },
        ],
      },
    },
  },
  roles: { clerk: { agents: ["*"], tools: ["*"] }, viewer: { agents: ["*"], tools: VIEWERS_TOOLS }, manager: {} },
  flags: { email: true, routing: true },
});
const tools = Object.fromEntries(Object.entries(TOOLS).map(([name, tool]) => [name, parseTool(name, tool)]));
for (const [name, tool] of Object.entries(HARNESS))
  tools[name] = HARNESS_TOOLS[tool.type].parse({ description: name, ...tool });
const config = compileConfig(1, document, { tools, models: {}, cost: () => STEP_USD * 2 });

/** The tenant's roles and flags, with all that they have ever been. */
export class Tenant {
  #world;
  #eras = [{ from: 0, ana: "clerk", bo: "clerk", email: true }];

  constructor(world) {
    this.#world = world;
  }

  change(changes) {
    this.#world.note("rules", changes);
    this.#eras.push({ ...this.#eras.at(-1), ...changes, from: this.#world.now });
  }

  rulesFor(id) {
    const era = this.#eras.at(-1);
    const flags = new Map([["email", { enabled: era.email }]]);
    const user = { id, roles: [era[id]], attributes: {} };
    return { pinned: config, config, flags, vars: {}, secrets: new Map(), user };
  }

  /** Whether the user had the right to the tool at any moment from `since` on. Worked out without the gate. */
  allowed(user, tool, since) {
    return this.#eras
      .filter((_, index) => (this.#eras[index + 1]?.from ?? since) >= since)
      .some(
        (era) =>
          (era[user] === "clerk" || (era[user] === "viewer" && VIEWERS_TOOLS.includes(tool))) &&
          (tool !== "email" || era.email),
      );
  }
}
