// The peers, as contenders in the standard turn.
import { z } from "zod";
import type { Lab } from "../lab.ts";
import type { Database } from "../measure/database.ts";
import { INSTRUCTIONS, MAX_STEPS, MODEL, TOOL } from "../turn/agent.ts";
import type { Contender } from "../turn/contenders.ts";
import type { Stubs } from "../turn/standard.ts";
import { peerSession } from "./client.ts";
import { readManifest } from "./install.ts";
import { AI_SDK, LANGGRAPH, MASTRA, startPeer } from "./peer.ts";

const ALL = [LANGGRAPH, AI_SDK, MASTRA];

export const PEERS = ALL.map((peer) => ({
  name: peer.name,
  async start(lab: Lab, database: Database, { modelUrl, toolUrl }: Stubs): Promise<Contender> {
    const { url, pid } = await startPeer(lab, peer, database.url, {
      model: MODEL,
      modelUrl,
      instructions: INSTRUCTIONS,
      maxSteps: MAX_STEPS,
      tools: [{ ...TOOL, method: "GET", url: toolUrl }],
    });
    async function open(user: string) {
      const send = peerSession(url, user);
      return async (input: string, onText?: () => void) => (await send("say", { input }, onText)).text;
    }
    return { name: peer.name, pid, database, open };
  },
}));

/** By the peer's name. They are pinned, so nothing has to be installed to tell. */
export function peerVersions(): Record<string, string> {
  const { dependencies } = readManifest();
  return Object.fromEntries(ALL.map(({ name, framework }) => [name, z.string().parse(dependencies[framework])]));
}
