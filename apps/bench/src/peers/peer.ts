import type { Lab } from "../lab.ts";
import type { Service } from "../services/index.ts";
import { installPeers, peerFile } from "./install.ts";

export interface Peer {
  name: string;
  /** In the peers' package. */
  server: string;
  /** The package whose version is the peer's. */
  framework: string;
}

export const LANGGRAPH: Peer = { name: "LangGraph", server: "langgraph.mjs", framework: "@langchain/langgraph" };
export const AI_SDK: Peer = { name: "AI SDK", server: "ai-sdk.mjs", framework: "ai" };
export const MASTRA: Peer = { name: "Mastra", server: "mastra.mjs", framework: "@mastra/core" };

export interface PeerTool {
  name: string;
  description: string;
  parameters: object;
  /** A GET adds the input's `id` to the path, and a POST sends the input. */
  method: "GET" | "POST";
  url: string;
  approval?: boolean;
}

export interface PeerAgent {
  model: string;
  modelUrl: string;
  instructions: string;
  maxSteps: number;
  tools: PeerTool[];
  /** Asks for the most that the peer offers against a crash, in place of its default. */
  durable?: boolean;
}

const NO_TELEMETRY = {
  DO_NOT_TRACK: "1",
  LANGSMITH_TRACING: "false",
  MASTRA_TELEMETRY_DISABLED: "1",
  // Or it may fetch its list of providers.
  MASTRA_OFFLINE: "true",
};

export async function startPeer(lab: Lab, { server }: Peer, databaseUrl: string, agent: PeerAgent): Promise<Service> {
  await installPeers();
  return lab.node([peerFile(server)], { ...NO_TELEMETRY, DATABASE_URL: databaseUrl, AGENT: JSON.stringify(agent) });
}
