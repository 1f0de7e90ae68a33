import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TenantRef } from "@arreio/runtime";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Fault, unlessStopped } from "./fault.ts";
import { MAX_ANSWER_BYTES, Peer, type Work } from "./peer.ts";
import type { Program, Programs } from "./settings.ts";

const MAX_PROCESSES = 32;

interface Running {
  peer: Promise<Peer>;
  stop(): Promise<void>;
  uses: number;
  /** Idleness counts from here, so a process that hangs is ended even while it is asked for. */
  answeredAt: number;
  reaper?: NodeJS.Timeout;
}

/** The operator's stdio servers: a process for each tenant that uses one, from its first use until it is idle. */
export class Processes {
  readonly #programs: Programs;
  /** The one that was used longest ago comes first. */
  readonly #running = new Map<string, Running>();
  readonly #stopping = new Set<Promise<void>>();

  constructor(programs: Programs) {
    this.#programs = programs;
  }

  async use<Result>(tenant: TenantRef, name: string, signal: AbortSignal, work: Work<Result>): Promise<Result> {
    const program = this.#programs.get(name);
    if (!program || program.tenants?.includes(tenant.id) === false)
      throw new Fault(`The operator has given this tenant no stdio server named ${name}.`);

    const key = `${tenant.uid}/${name}`;
    const running = this.#running.get(key) ?? this.#start(key, program);
    this.#running.delete(key);
    this.#running.set(key, running);
    clearTimeout(running.reaper);
    running.uses++;
    try {
      // A program that is slow to start goes on starting, for the next run.
      const result = await work(await unlessStopped(running.peer, signal));
      running.answeredAt = Date.now();
      return result;
    } finally {
      const leftMs = Math.max(0, running.answeredAt + program.idle - Date.now());
      if (--running.uses === 0) running.reaper = setTimeout(() => this.#end(key, running), leftMs).unref();
    }
  }

  async close(): Promise<void> {
    for (const [key, running] of this.#running) this.#end(key, running);
    await Promise.all(this.#stopping);
  }

  #start(key: string, program: Program): Running {
    if (this.#running.size >= MAX_PROCESSES) {
      const idle = [...this.#running].find(([, { uses }]) => uses === 0);
      if (!idle) throw new Fault(`All ${MAX_PROCESSES} stdio servers are busy.`, { passing: true });
      this.#end(...idle);
    }
    const running: Running = { uses: 0, answeredAt: Date.now(), ...launch(program, () => this.#end(key, running)) };
    return running;
  }

  #end(key: string, running: Running): void {
    if (this.#running.get(key) !== running) return;
    this.#running.delete(key);
    clearTimeout(running.reaper);
    const stopping = running.stop().finally(() => this.#stopping.delete(stopping));
    this.#stopping.add(stopping);
  }
}

/** Of our environment, the SDK passes on only HOME, LOGNAME, PATH, SHELL, TERM and USER. */
function launch({ command, args, env, cwd }: Program, onEnd: () => void): Pick<Running, "peer" | "stop"> {
  // Not our own folder, where a program might find and load our .env.
  const prepared = mkdtemp(join(tmpdir(), "arreio-mcp-")).then((folder) => {
    // What a program writes to stderr may be a user's text, which our log never holds.
    const options = { command, args, env, cwd: cwd ?? folder, maxBufferSize: MAX_ANSWER_BYTES };
    return { folder, transport: new StdioClientTransport({ ...options, stderr: "ignore" }) };
  });
  const connect = async () => {
    const peer = new Peer();
    peer.client.onclose = onEnd;
    await peer.connect((await prepared).transport);
    return peer;
  };
  return {
    peer: connect().catch(() => {
      onEnd();
      throw new Fault("The operator's program did not start as an MCP server.", { passing: true });
    }),
    stop: () =>
      prepared
        .then(({ folder, transport }) => transport.close().then(() => rm(folder, { recursive: true, force: true })))
        .catch(() => {}),
  };
}
