import { findRun, holderOf, type Run, type Tool } from "@arreio/core";
import type { Batch } from "./batch.ts";
import type { Credential } from "./ports/credentials.ts";
import type { Bearer, SealedCredential } from "./ports/ledger.ts";
import type { Ports } from "./ports/ports.ts";
import type { Rules } from "./rules.ts";

/** The run has ended, and has no use for credentials. */
export class RunEnded extends Error {}

export function bearerOf(run: Run): Bearer {
  return { user: run.user, holder: holderOf(run) };
}

/** Those that a tool sends, as far as the run has them. With no run, the user's own. */
export async function credentialsFor(
  ports: Ports,
  rules: Rules,
  run: Run | undefined,
  tool: Tool,
): Promise<Credential[]> {
  if (tool.credentials.length === 0) return [];
  const bearer = run ? bearerOf(run) : { user: rules.present.user.id, holder: rules.runId };
  return ports.credentials.read(rules.tenant, bearer, tool.credentials, ports.clock.now());
}

/** Keeps credentials for a run and those that go on with its work, and wakes any of them that waits for one. */
export async function giveCredentials(batch: Batch, runId: string, credentials: SealedCredential[]): Promise<void> {
  const run = findRun(batch.state, runId);
  if (!run || run.status === "ended") throw new RunEnded();
  const bearer = bearerOf(run);
  (await batch.ledger()).keepCredentials(bearer, credentials);
  batch.add({ type: "credentials.given", runId: bearer.holder, names: credentials.map(({ name }) => name) });
  for (const other of batch.state.runs) {
    const waits = other.calls.some(({ wait }) => wait?.for.kind === "credential");
    if (waits && holderOf(other) === bearer.holder) batch.wake(other.id);
  }
}
