import type { Http } from "@arreio/runtime";
import { LRUCache } from "lru-cache";
import { Challenge, isVerdict, unlessStopped } from "../fault.ts";
import type { Work } from "../peer.ts";
import { Line } from "./line.ts";

const MAX_IDLE_LINES = 500;
const IDLE_MS = 10 * 60_000;

export interface Destination {
  /** Uses with different keys never share a line, and so never a session. */
  key: string;
  http: Http;
  url: URL;
  headers: Record<string, string>;
}

/** Keeps a line between uses, which spares a handshake and keeps the state that a server has for a session. */
export class Lines {
  readonly #closing = new Set<Promise<void>>();
  readonly #idle = new LRUCache<string, Line>({
    max: MAX_IDLE_LINES,
    ttl: IDLE_MS,
    ttlAutopurge: true,
    dispose: (line, _key, reason) => reason !== "delete" && this.#end(line),
  });

  async use<Result>(to: Destination, signal: AbortSignal, work: Work<Result>): Promise<Result> {
    const line = (await this.#take(to, signal)) ?? new Line(to.http, to.url);
    let isSound = false;
    const watched: Work<Result> = (peer) =>
      work(peer).catch((error) => {
        // A refusal is no reason to lose what the server keeps for a session.
        isSound = line.hasSession && (isVerdict(error) || error instanceof Challenge);
        throw error;
      });
    try {
      const result = await unlessStopped(line.use(to.headers, watched), signal);
      isSound = true;
      return result;
    } finally {
      // The line that is there already may have the older session.
      if (isSound && !this.#idle.has(to.key)) this.#idle.set(to.key, line);
      else this.#end(line);
    }
  }

  async close(): Promise<void> {
    for (const line of this.#idle.values()) this.#end(line);
    this.#idle.clear();
    await Promise.all(this.#closing);
  }

  async #take({ key, headers }: Destination, signal: AbortSignal): Promise<Line | undefined> {
    const line = this.#idle.get(key);
    if (!line) return undefined;
    this.#idle.delete(key);
    try {
      await line.check(headers, signal);
      return line;
    } catch (error) {
      if (!(error instanceof Challenge)) return void this.#end(line);
      this.#idle.set(key, line);
      throw error;
    }
  }

  #end(line: Line): void {
    const closing = line.close().finally(() => this.#closing.delete(closing));
    this.#closing.add(closing);
  }
}
