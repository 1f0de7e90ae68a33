import { isJsonObject, type JsonObject, nestsTooDeep } from "@arreio/core";
import type { ToolCall } from "@arreio/runtime";
import { type CallToolResult, Client, type Tool, type Transport } from "@modelcontextprotocol/client";
import { z } from "zod";
import { Fault } from "./fault.ts";

export const MAX_ANSWER_MB = 5;
export const MAX_ANSWER_BYTES = MAX_ANSWER_MB * 1024 * 1024;
const MAX_PAGES = 20;
const MAX_DESCRIPTION_CHARS = 4_000;
/** About 75,000 tokens. Much more would fill a model's window, and so fail runs that need none of these tools. */
const MAX_LISTING_CHARS = 300_000;
/** Past any tool's timeout, which reaches the SDK as a signal. */
const SDK_TIMEOUT_MS = 2 * 3_600_000;
/** Some programs of the previous revision ignore the question of which revision they speak. */
const PROBE_TIMEOUT_MS = 20_000;

const schema = z.custom<JsonObject>((given) => isJsonObject(given) && !nestsTooDeep(given));
const definition = z.object({
  name: z.string().min(1).max(128),
  description: z
    .string()
    .catch("")
    .transform((text) => text.slice(0, MAX_DESCRIPTION_CHARS)),
  inputSchema: schema,
  outputSchema: schema.optional().catch(undefined),
  // A tool that runs only as a task cannot be called.
  execution: z.object({ taskSupport: z.enum(["optional", "forbidden"]).optional() }).nullish(),
});
export type Definition = z.infer<typeof definition>;

const page = z.object({ tools: z.array(z.unknown()), nextCursor: z.string().nullish() });

/** One server, in whichever revision of the protocol it speaks. */
export class Peer {
  readonly client = new Client(
    { name: "arreio", version: "1" },
    {
      versionNegotiation: { mode: "auto", probe: { timeoutMs: PROBE_TIMEOUT_MS } },
      // The SDK would answer a request for more input by sending the call again.
      inputRequired: { autoFulfill: false },
    },
  );
  #definitions: Map<string, Definition> | undefined;

  connect(transport: Transport): Promise<void> {
    return this.client.connect(transport);
  }

  /** Asks afresh. An entry that is not a tool is left out. */
  async list(signal: AbortSignal): Promise<Definition[]> {
    const found = new Map<string, Definition>();
    let chars = 0;
    let cursor: string | undefined;
    for (let pages = 0; pages < MAX_PAGES; pages++) {
      const request = { method: "tools/list", params: cursor === undefined ? {} : { cursor } };
      const { tools, nextCursor } = await this.client.request(request, page, { signal, timeout: SDK_TIMEOUT_MS });
      for (const tool of tools) {
        const { data } = definition.safeParse(tool);
        if (!data || found.has(data.name)) continue;
        found.set(data.name, data);
        chars += data.description.length + JSON.stringify(data.inputSchema).length;
        if (chars > MAX_LISTING_CHARS) throw new Fault(`Its list of tools is over ${MAX_LISTING_CHARS} characters.`);
      }
      cursor = nextCursor ?? undefined;
      if (cursor !== undefined) continue;
      this.#definitions = found;
      return [...found.values()];
    }
    throw new Fault(`Its list of tools has more than ${MAX_PAGES} pages.`);
  }

  /** As it was last listed here. */
  async definitionOf(name: string, signal: AbortSignal): Promise<Definition | undefined> {
    if (!this.#definitions?.has(name)) await this.list(signal);
    return this.#definitions?.get(name);
  }

  call({ name, inputSchema }: Definition, { id, spec, input, signal, traceparent }: ToolCall): Promise<CallToolResult> {
    // Without a definition, the SDK lists the tools and sends the call again when its headers are refused. With an
    // output schema, it would run the server's regular expressions on an engine that has no bound.
    const toolDefinition = { name, inputSchema } as Tool;
    // MCP has a place of its own for the trace, which stdio has too. A proxy on the way reads the header.
    const trace = traceparent ? { traceparent } : undefined;
    const headers = { ...trace, ...(spec.effect !== "read" && { "idempotency-key": id }) };
    const options = { toolDefinition, headers, signal, timeout: SDK_TIMEOUT_MS };
    return this.client.callTool({ name, arguments: input, ...(trace && { _meta: trace }) }, options);
  }
}

export type Work<Result> = (peer: Peer) => Promise<Result>;
