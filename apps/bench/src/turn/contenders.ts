import { randomUUID } from "node:crypto";
import { resolve } from "node:path";
import { Arreio } from "@arreio/client";
import { EventSourceParserStream } from "eventsource-parser/stream";
import { Installation, stubModel } from "../arreio.ts";
import { built, type Lab } from "../lab.ts";
import type { Database } from "../measure/database.ts";
import { COLLECTOR_FLAGS } from "../measure/memory.ts";
import { INSTRUCTIONS, MAX_STEPS, MODEL, TOOL } from "./agent.ts";
import type { Stubs } from "./standard.ts";

const TURN_TIMEOUT_MS = 120_000;

/** Sends a message to one session, and gives the text that streamed back. `onText` is told of each piece. */
export type Say = (input: string, onText?: () => void) => Promise<string>;

export interface Contender {
  name: string;
  pid: number;
  database: Database;
  /** Opens a session. */
  open(user: string): Promise<Say>;
}

export async function baseline(lab: Lab, database: Database, { modelUrl, toolUrl }: Stubs): Promise<Contender> {
  const settings = { DATABASE_URL: database.url, MODEL_URL: modelUrl, TOOL_URL: toolUrl };
  const { url, pid } = await lab.node([built("baseline.js")], settings);

  // Its sessions are only ids, so opening one is free, and a first turn reads no history.
  async function open(): Promise<Say> {
    const id = randomUUID();
    let turns = 0;
    return async (input, onText) => {
      const { body, status } = await fetch(`${url}/sessions/${id}/turns`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ input, isFirst: turns++ === 0 }),
        signal: AbortSignal.timeout(TURN_TIMEOUT_MS),
      });
      let text = "";
      let isDone = false;
      for await (const { data } of body
        ?.pipeThrough(new TextDecoderStream())
        .pipeThrough(new EventSourceParserStream()) ?? []) {
        const event = JSON.parse(data);
        if (event.text) onText?.();
        text += event.text ?? "";
        isDone = event.type === "done";
      }
      if (!isDone) throw new Error(`The baseline did not finish a turn: ${status}.`);
      return text;
    };
  }
  return { name: "Baseline", pid, database, open };
}

export interface ArreioOptions {
  background?: boolean;
  profileFile?: string;
  /** Hosts that tenants may reach, besides the stubs. */
  reaches?: string[];
}

/** With `server`, whose memory can be read unless it is profiled, and `addTenant`, which gives a contender for another. */
export async function arreio(
  lab: Lab,
  database: Database,
  stubs: Stubs,
  { background = false, profileFile, reaches = [] }: ArreioOptions = {},
) {
  const installation = new Installation(lab, {
    databaseUrl: database.url,
    reaches: [stubs.modelUrl, stubs.toolUrl, ...reaches.map((host) => `http://${host}`)],
  });
  const preloaded = profileFile
    ? { flags: ["--import", built("profiler.js")], settings: { PROFILE_FILE: resolve(profileFile) } }
    : { flags: COLLECTOR_FLAGS };
  const server = await installation.start("all", preloaded);
  const name = background ? "Arreio, background" : "Arreio";

  async function addTenant(id: string) {
    const { adminKey, serviceKey } = await installation.createTenant(server, config(stubs), id);
    const [admin, service] = [adminKey, serviceKey].map((key) => new Arreio({ url: server.url, key })) as [
      Arreio,
      Arreio,
    ];
    const open = (user: string) => openSession(service.as(user), background);
    return { name, pid: server.pid, database, open, admin, adminKey, serviceKey };
  }
  return { ...(await addTenant("bench")), installation, server, addTenant };
}

export async function openSession({ sessions, runs }: Arreio, background: boolean): Promise<Say> {
  const session = await sessions.create({ agent: "support" }, { signal: AbortSignal.timeout(TURN_TIMEOUT_MS) });
  return async (input, onText) => {
    const options = { signal: AbortSignal.timeout(TURN_TIMEOUT_MS) };
    const events = background
      ? runs.follow((await runs.create(session.id, { input, background }, options)).id, options)
      : runs.stream(session.id, { input }, options);
    let text = "";
    let stopReason = "none";
    for await (const event of events) {
      if (event.type === "text.delta") {
        onText?.();
        text += event.text;
      }
      if (event.type === "text.reset") text = "";
      if (event.type === "run.ended") stopReason = event.stopReason;
    }
    if (stopReason !== "completed") throw new Error(`A run's stop reason was ${stopReason}.`);
    return text;
  };
}

export function config({ modelUrl, toolUrl }: Stubs) {
  const { name, description, parameters: input } = TOOL;
  return {
    ...stubModel(modelUrl, MODEL),
    tools: { [name]: { type: "http", description, effect: "read", input, method: "GET", url: `${toolUrl}/{id}` } },
    agents: { support: { instructions: INSTRUCTIONS, model: "medium", tools: [name], limits: { steps: MAX_STEPS } } },
    roles: { customer: { agents: ["support"], tools: [name] } },
    defaultRoles: ["customer"],
  };
}
