// The contenders of the fault table, each behind the same few verbs.
import { randomUUID } from "node:crypto";
import { Arreio } from "@arreio/client";
import { Installation, stubModel } from "../arreio.ts";
import { built, type Lab } from "../lab.ts";
import { peerSession } from "../peers/client.ts";
import { AI_SDK, LANGGRAPH, MASTRA, type Peer, type PeerAgent, startPeer } from "../peers/peer.ts";
import type { Service } from "../services/index.ts";

const TIMEOUT_MS = 120_000;

/** Each verb rejects if the contender refuses or fails. One that is missing is a mechanism that it lacks. */
export interface Session {
  /** Resolves when the run ends, or with the approval for which it waits. */
  say(input: string): Promise<{ approvalId?: string }>;
  /** Its own way to send to a session that may be busy, if `say` is not. */
  queue?(input: string): Promise<unknown>;
  approve?(approvalId: string): Promise<unknown>;
  /** What someone must call for a run to go on after a crash. */
  resume?(): Promise<unknown>;
  /** How many questions a person has been put about whether a call happened. */
  questions?(): Promise<number>;
}

export interface Subject {
  server: Service;
  /** A new session, of a new user. */
  open(): Promise<Session>;
}

type Start = (lab: Lab, databaseUrl: string, agent: PeerAgent) => Promise<Subject>;

const arreio: Start = async (lab, databaseUrl, agent) => {
  const reaches = [agent.modelUrl, ...agent.tools.map(({ url }) => url)];
  const installation = new Installation(lab, { databaseUrl, reaches });
  const server = await installation.start("all");
  const { adminKey, serviceKey } = await installation.createTenant(server, config(agent));
  const { approvals } = new Arreio({ url: server.url, key: adminKey });
  const options = () => ({ signal: AbortSignal.timeout(TIMEOUT_MS) });

  async function open(): Promise<Session> {
    const { sessions, runs } = new Arreio({ url: server.url, key: serviceKey, user: randomUUID() });
    const { id } = await sessions.create({ agent: "cashier" }, options());
    return {
      say: async (input) => ({ approvalId: (await runs.create(id, { input }, options())).waitingFor?.[0]?.id }),
      approve: (approvalId) => approvals.decide(approvalId, { approved: true }, options()),
      async questions() {
        const { data } = await approvals.list({ status: "pending" }, options());
        return data.filter(({ kind, sessionId }) => kind === "outcome" && sessionId === id).length;
      },
    };
  }
  return { server, open };
};

function config({ model, modelUrl, instructions, maxSteps, tools }: PeerAgent) {
  const names = tools.map(({ name }) => name);
  return {
    ...stubModel(modelUrl, model),
    tools: Object.fromEntries(
      tools.map(({ name, parameters: input, approval, ...http }) => [
        name,
        {
          type: "http",
          ...http,
          input,
          effect: "irreversible",
          approval: approval ? { by: [] } : { waived: "A test." },
        },
      ]),
    ),
    agents: { cashier: { instructions, tools: names, limits: { steps: maxSteps } } },
    roles: { customer: { agents: ["cashier"], tools: names } },
    defaultRoles: ["customer"],
  };
}

/** A server that speaks as the peers' do, and has these of their actions. */
function speaking(server: Service, actions: ("queue" | "approve" | "resume")[]): Subject {
  async function open(): Promise<Session> {
    const send = peerSession(server.url, randomUUID());
    return {
      say: (input) => send("say", { input }),
      queue: actions.includes("queue") ? (input) => send("queue", { input }) : undefined,
      approve: actions.includes("approve") ? (approvalId) => send("approve", { approvalId }) : undefined,
      resume: actions.includes("resume") ? () => send("resume", {}) : undefined,
    };
  }
  return { server, open };
}

const baseline: Start = async (lab, databaseUrl, agent) => {
  const settings = { DATABASE_URL: databaseUrl, AGENT: JSON.stringify(agent) };
  return speaking(await lab.node([built("faults-baseline.js")], settings), []);
};

function peer(which: Peer, actions: Parameters<typeof speaking>[1], { durable = false } = {}): Start {
  return async (lab, databaseUrl, agent) =>
    speaking(await startPeer(lab, which, databaseUrl, { ...agent, durable }), actions);
}

export const ARREIO = "Arreio";

export const SUBJECTS: Record<string, Start> = {
  Baseline: baseline,
  [LANGGRAPH.name]: peer(LANGGRAPH, ["approve", "resume"], { durable: true }),
  [AI_SDK.name]: peer(AI_SDK, ["approve"]),
  [MASTRA.name]: peer(MASTRA, ["approve", "queue"]),
  [`${MASTRA.name}, durable`]: peer(MASTRA, ["approve", "queue"], { durable: true }),
  [ARREIO]: arreio,
};
