import { canonicalJson, digest, type Json, resolveUrl } from "@arreio/core";
import { type Inquiry, type Listing, redact, type ToolCall, type ToolOutcome } from "@arreio/runtime";
import { Challenge, Fault, faultOf, isVerdict } from "./fault.ts";
import { type Account, accountAt } from "./oauth/account.ts";
import { askConsent } from "./oauth/consent.ts";
import { Tokens } from "./oauth/tokens.ts";
import type { Work } from "./peer.ts";
import { Processes } from "./processes.ts";
import { Lines } from "./remote/lines.ts";
import { outcomeOf } from "./result.ts";
import type { McpSpec, OAuthSpec } from "./schema.ts";
import type { Programs } from "./settings.ts";
import { SlowListings } from "./slow-listings.ts";

const HEADER_VALUE = /^[\t\x20-\x7e\xa0-\xff]*$/;

/** Who wants what of a server. `sent` collects the user's tokens that went to it, which it might repeat. */
type Visit = Inquiry<McpSpec> & { sent: Map<string, string> };

export class Runner {
  readonly #lines = new Lines();
  readonly #slow = new SlowListings();
  readonly #tokens = new Tokens();
  readonly #processes: Processes;

  constructor(programs: Programs) {
    this.#processes = new Processes(programs);
  }

  list(inquiry: Inquiry<McpSpec>): Promise<Listing> {
    const { tenant, user, vars, spec } = inquiry;
    const key = digest(canonicalJson([tenant.uid, user, vars, spec]));
    return this.#slow.get(key, inquiry.signal, (signal) => this.#list({ ...inquiry, signal }));
  }

  async #list(inquiry: Inquiry<McpSpec>): Promise<Listing> {
    const sent = new Map<string, string>();
    try {
      const tools = await this.#reach({ ...inquiry, sent }, (peer) => peer.list(inquiry.signal));
      const members = tools.map(({ name, description, inputSchema }) => ({ name, description, input: inputSchema }));
      return { type: "listed", members: redact(sent, members) };
    } catch (error) {
      const fault = faultOf(error);
      if (fault instanceof Challenge && inquiry.spec.oauth) return { type: "consent" };
      const { passing, afterMs, forbidden } = fault.traits;
      const isDown = (passing && afterMs === undefined) || undefined;
      return { type: "failed", cause: fault.message, isDown, forbidden };
    }
  }

  async run(call: ToolCall<McpSpec>): Promise<ToolOutcome> {
    const { spec, signal } = call;
    const visit: Visit = { ...call, user: call.run.user, sent: new Map() };
    let isUnderWay = false;
    try {
      if (!spec.member) {
        await this.#reach(visit, (peer) => peer.list(signal));
        return { type: "ok", result: "The account is connected." };
      }
      const { name } = spec.member;
      const answered = await this.#reach(visit, async (peer) => {
        const tool = await peer.definitionOf(name, signal);
        if (!tool) return undefined;
        signal.throwIfAborted();
        isUnderWay = true;
        try {
          return { tool, answer: await peer.call(tool, call) };
        } catch (error) {
          if (error instanceof Challenge) isUnderWay = false;
          throw error;
        }
      });
      if (!answered) return { type: "error", result: "The server no longer has this tool." };
      const outcome = await outcomeOf(call, answered.tool, answered.answer);
      return "result" in outcome ? { ...outcome, result: redact(visit.sent, outcome.result) } : outcome;
    } catch (error) {
      if (isUnderWay && isVerdict(error)) {
        return { type: "error", result: { code: error.code, message: redact(visit.sent, error.message) } };
      }
      const fault = faultOf(error);
      if (fault instanceof Challenge && fault.status === 401 && !spec.oauth)
        return { type: "error", result: fault.message, unauthorized: true };
      if (!(fault instanceof Challenge && spec.oauth)) return failed(spec, fault, isUnderWay);
      return askConsent(call, accountOf(visit), fault).catch((cause) => failed(spec, faultOf(cause), false));
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.#lines.close(), this.#processes.close(), this.#tokens.close()]);
  }

  async #reach<Result>(visit: Visit, work: Work<Result>): Promise<Result> {
    const { spec, tenant, user, http, signal } = visit;
    if (spec.stdio) return this.#processes.use(tenant, spec.stdio, signal, work);

    const url = urlOf(visit);
    const headers = headersOf(visit);
    const attempt = (connection?: { id: string; token: string }) => {
      const key = digest(canonicalJson([tenant.uid, user.id, url.href, headers, connection?.id]));
      if (!connection) return this.#lines.use({ key, http, url, headers }, signal, work);
      visit.sent.set(connection.token, connection.token);
      const authorization = `Bearer ${connection.token}`;
      return this.#lines.use({ key, http, url, headers: { ...headers, authorization } }, signal, work);
    };
    if (!spec.oauth) return attempt();

    const account = accountOf(visit);
    const connection = await this.#tokens.current(account, http, signal);
    try {
      return await attempt(connection);
    } catch (error) {
      const fault = faultOf(error);
      if (!connection || !(fault instanceof Challenge && fault.status === 401)) throw error;
      // A 401 says that the server took no notice of the request.
      const renewed = await this.#tokens.current(account, http, signal, connection.token);
      if (!renewed) throw error;
      return attempt(renewed);
    }
  }
}

function failed({ effect }: McpSpec, { message, traits }: Fault, wasUnderWay: boolean): ToolOutcome {
  const { unknown, passing, afterMs, forbidden } = traits;
  if (wasUnderWay && unknown && (passing || effect !== "read"))
    return { type: "lost", cause: message.replace(/\.$/, "") };
  const unsent = !wasUnderWay || traits.unsent || undefined;
  return { type: "error", result: message, retry: passing ? { afterMs, unsent } : undefined, forbidden };
}

function accountOf(visit: Visit): Account {
  const { tenant, user, spec } = visit;
  return accountAt(tenant, user.id, spec.member?.group ?? spec.name, urlOf(visit), spec.oauth as OAuthSpec);
}

function urlOf({ spec, vars }: Visit): URL {
  const url = resolveUrl(spec.url as string, vars);
  if (typeof url === "string") throw new Fault(url);
  return url;
}

function headersOf({ spec, resolve }: Visit): Record<string, string> {
  const resolved = Object.entries(spec.headers).map(([name, value]) => {
    let given: Json;
    try {
      given = resolve(value);
    } catch (error) {
      throw new Fault(`The header ${name} has no value: ${(error as Error).message}`);
    }
    // A secret that was read from a file often ends in a line break.
    const text = `${given}`.trim();
    if (typeof given === "object" || !HEADER_VALUE.test(text))
      throw new Fault(`The header ${name} must be a number, a boolean or one line of Latin-1 text.`);
    return [name.toLowerCase(), text];
  });
  return Object.fromEntries(resolved);
}
