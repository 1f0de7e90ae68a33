import type { CaseTurn, EvalCase, Stub } from "@arreio/contract";
import { ADMIN_ROLE, type Call, type JsonObject, pendingApproval, type Run } from "@arreio/core";
import {
  type Clock,
  type Ports,
  Refusal,
  Runtime,
  type SessionRef,
  type Stage,
  systemClock,
  type ToolOutcome,
  topicOf,
} from "@arreio/runtime";
import { awaitedName, userOf } from "../cases.ts";
import { type Observed, observe } from "../observe.ts";
import { MemoryJournal } from "./journal.ts";
import { Stubs } from "./stubs.ts";

/** Waits that one turn may be helped through. A flow can wait in a circle. */
const MAX_WAITS = 200;

/** A turn came to no end. */
export class Stalled extends Error {}

const DEAF_BUS: Ports["bus"] = { publish() {}, subscribe: () => ({ ready: Promise.resolve(), close() {} }) };
const ALONE: Ports["presence"] = { newDriver: systemClock.newId, vouchesFor: () => true, abandon() {} };
const MADE_UP: Ports["credentials"] = {
  read: async (_tenant, _bearer, names) =>
    names.map((name) => ({ id: name, name, value: `(a credential for ${name})` })),
  drop: async () => {},
};

/**
 * One case on the real driver, context pipeline and gate. All else is the case's own: its journal is in memory, and no
 * port here leads to a tool's target, an MCP server, a file or a memory.
 */
export class Rehearsal {
  /** The tools that were called with nothing to answer for them. */
  readonly unstubbed = new Set<string>();

  readonly #stage: Stage;
  readonly #case: EvalCase;
  readonly #session: SessionRef;
  readonly #journal = new MemoryJournal();
  readonly #runtime: Runtime;
  readonly #used = new Set<Stub>();
  /** By tool, the approvals that this turn has come to, in order. */
  readonly #asked = new Map<string, string[]>();
  readonly #files = new Map<string, string | undefined>();
  readonly #clock: Clock = { ...systemClock, now: () => Date.now() + this.#aheadMs };
  #aheadMs: number;
  #turn: CaseTurn = { say: "" };
  #isStopped = false;

  constructor(stage: Stage, evalCase: EvalCase) {
    this.#stage = stage;
    this.#case = evalCase;
    this.#session = { tenant: stage.tenant, id: systemClock.newId() };
    this.#aheadMs = evalCase.at ? Date.parse(evalCase.at) - Date.now() : 0;
    this.#runtime = new Runtime(this.#ports());
  }

  /** Says a turn's message, and helps its run through each wait that the turn has an answer to. */
  async play(turn: CaseTurn): Promise<Observed> {
    this.#turn = turn;
    this.#asked.clear();
    const { events } = this.#journal;
    const before = events.length;
    const attachments = turn.files?.map(({ name, text }) => {
      const id = systemClock.newId();
      this.#files.set(id, text);
      return { id, name };
    });
    const user = userOf(this.#case, this.#stage.tenant.config).id;
    const { tier, context, clientContext } = turn;
    const message = { agent: this.#case.agent, user, text: turn.say, attachments, tier, context, clientContext };
    const input = { runId: systemClock.newId(), ...message, whenBusy: "queue" } as const;
    const { runId } = await this.#runtime.accept(this.#session, input, { background: true }).catch((error) => {
      throw error instanceof Refusal ? new Stalled(error.message) : error;
    });

    for (let waits = 0; waits < MAX_WAITS; waits++) {
      await (await this.#runtime.wake({ session: this.#session })).done;
      const { runs } = await this.#runtime.host.read(this.#session);
      if (this.#isStopped || runs.some(({ status }) => status === "running")) throw new Stalled("Its run was cut off.");
      if (!(await this.#endAWait(runs))) return observe(events.slice(before), runId);
    }
    throw new Stalled(`It waited more than ${MAX_WAITS} times.`);
  }

  /** Hangs up on the model. */
  stop(): void {
    this.#isStopped = true;
    void this.#runtime.host.drain(0, 0);
  }

  /** People and clients answer before any time passes. */
  async #endAWait(runs: readonly Run[]): Promise<boolean> {
    const waiting = runs.filter(({ status }) => status === "waiting");
    for (const run of waiting) for (const call of run.calls) if (await this.#answer(run, call)) return true;
    const isTimed = ({ waitingFor = [], calls }: Run) =>
      waitingFor.some(({ kind }) => kind === "timer" || kind === "retry") ||
      calls.some((call) => this.#isLeftToExpire(call));
    const due = Math.min(...waiting.filter(isTimed).flatMap(({ until }) => until ?? []));
    if (Number.isFinite(due)) this.#aheadMs += Math.max(0, due - this.#clock.now());
    return Number.isFinite(due);
  }

  async #answer(run: Run, call: Call): Promise<boolean> {
    const session = this.#session;
    const request = pendingApproval(call);
    const decision = this.#decisionOn(call);
    const awaited = call.wait?.for;
    const signals = new Map(Object.entries(this.#turn.signals ?? {}));
    if (request && (decision === "approve" || decision === "reject")) {
      const ruling = { yes: decision === "approve", decider: { roles: [ADMIN_ROLE] }, actor: "eval" };
      await this.#runtime.decide(session, { approvalId: request.approvalId, ...ruling });
    } else if (awaited?.kind === "signal" && signals.has(awaited.name)) {
      this.#journal.ledger.signals.set(topicOf(awaited), { status: "ok", result: signals.get(awaited.name) ?? null });
      await (await this.#runtime.wake({ session, run: run.id })).done;
    } else if (awaited?.kind === "client" && !this.#isLeftToExpire(call)) {
      const outcome = this.#stubbed(call.tool, call.started?.input ?? {}) ?? this.#missing(call.tool);
      if (outcome.type !== "ok" && outcome.type !== "error") return false;
      await this.#runtime.report(session, call.id, { status: outcome.type, result: outcome.result });
    } else return false;
    return true;
  }

  #decisionOn(call: Call) {
    const given = new Map(Object.entries(this.#turn.decide ?? {})).get(call.tool);
    const request = pendingApproval(call);
    if (!Array.isArray(given)) return given;
    if (!request) return undefined;
    const asked = [...new Set([...(this.#asked.get(call.tool) ?? []), request.approvalId])];
    this.#asked.set(call.tool, asked);
    return given[asked.indexOf(request.approvalId)];
  }

  #isLeftToExpire(call: Call): boolean {
    if (pendingApproval(call)) return this.#decisionOn(call) === "expire";
    return call.wait !== undefined && (this.#turn.unanswered ?? []).includes(awaitedName(call));
  }

  #stubbed(tool: string, input: JsonObject): ToolOutcome | undefined {
    return new Stubs([this.#turn.stubs, this.#case.stubs], this.#used).answer(tool, input);
  }

  #missing(tool: string): ToolOutcome {
    this.unstubbed.add(tool);
    return { type: "error", result: `${tool} gave no answer.` };
  }

  #ports(): Ports {
    const { tenant, guidance, contained, caps, metered: _, ...real } = this.#stage;
    const { config, vars, secrets } = tenant;
    const flags = new Map(Object.entries(this.#case.flags ?? {}).map(([name, enabled]) => [name, { enabled }]));
    const rules = { config, pinned: config, flags, caps, vars, secrets, tenant, user: userOf(this.#case, config) };
    const servers = new Map(Object.entries(this.#case.servers ?? {}));
    return {
      ...real,
      journal: this.#journal,
      clock: this.#clock,
      bus: DEAF_BUS,
      presence: ALONE,
      credentials: MADE_UP,
      rulebook: { check: async () => ({}), load: async () => rules },
      runTool: async (_session, call) =>
        this.#stubbed(call.spec.name, call.input) ?? contained(call.spec)?.(call) ?? this.#missing(call.spec.name),
      listTools: async ({ spec }) => ({ type: "listed", members: servers.get(spec.name) ?? [] }),
      sources: {
        guidance,
        recall: async () => ({ text: this.#turn.memory }),
        attachment: async (_turn, { id }) => {
          const text = this.#files.get(id);
          return text === undefined ? { error: "It has no text that can be read." } : { text };
        },
      },
    };
  }
}
