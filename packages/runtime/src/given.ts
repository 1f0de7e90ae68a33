import {
  type Agent,
  canonicalJson,
  type Given,
  type JsonObject,
  mapStrings,
  screen,
  validatorFor,
  wholeContext,
} from "@arreio/core";
import type { Batch } from "./batch.ts";
import { invalidField } from "./routes/refusal.ts";

/** Refuses a context that does not fit the agent's schema. An agent with none takes any. */
export function requireFit(agent: Agent | undefined, given: Given): void {
  const schema = agent?.context.schema;
  const faults = schema && validatorFor(schema)(wholeContext(given));
  if (faults) throw invalidField("context", `does not fit the agent's schema: ${faults}`);
}

/** What a client sends is its user's input as much as a message is. `blocked` is the rule that it matched, if any. */
export function screenContext(agent: Agent | undefined, { context, clientContext }: Given): [Given, blocked?: string] {
  let blocked: string | undefined;
  const screenText = (text: string) => {
    const screened = screen(agent?.guardrails.input ?? [], text);
    blocked ??= screened.blocked;
    return screened.text;
  };
  const claimed = clientContext && (mapStrings(clientContext, screenText) as JsonObject);
  return [{ context, clientContext: claimed }, blocked];
}

export function isSameContext(a: Given, b: Given): boolean {
  return canonicalJson([a.context, a.clientContext]) === canonicalJson([b.context, b.clientContext]);
}

/** The context as it is to be kept for a session that so far has `before`. Refuses one that may not be. */
export function admitContext(agent: Agent | undefined, before: Given, sent: Given): Given {
  const [given, blocked] = screenContext(agent, sent);
  if (blocked) throw invalidField("context", "matched a rule of this agent");
  const { context = before.context, clientContext = before.clientContext } = sent;
  requireFit(agent, { context, clientContext });
  return given;
}

export function setContext(batch: Batch, agent: Agent | undefined, sent: Given): void {
  const { session } = batch.state;
  const given = admitContext(agent, session, sent);
  const { context = session.context, clientContext = session.clientContext } = given;
  if (!isSameContext(session, { context, clientContext }))
    batch.add({ type: "context.set", runId: batch.newId(), ...given });
}
