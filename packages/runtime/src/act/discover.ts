import {
  canonicalJson,
  type Draft,
  inputProblems,
  isMember,
  type Member,
  memberName,
  type Run,
  scopeOf,
  type Tool,
  toolSet,
  withMembers,
} from "@arreio/core";
import { forbiddenCall } from "../alerts.ts";
import { credentialsFor } from "../credentials.ts";
import { type Admission, FAILURES_TO_OPEN } from "../health.ts";
import type { ActionOf } from "../moves.ts";
import { logIds } from "../ports/log.ts";
import type { Ports } from "../ports/ports.ts";
import type { Rules } from "../rules.ts";
import { redact, resolver, withCredentials } from "../secrets.ts";
import type { Listing } from "../tool.ts";

/** Every turn waits for this, so a slow server is a missing one. Its own `timeout` may be shorter. */
const MAX_LISTING_MS = 10_000;
/** How long a turn waits to learn that a failing server is back. The answer still counts for later turns. */
const MAX_PROBE_MS = 1_000;
const MAX_MEMBERS = 250;
const MAX_MEMBER_CHARS = 32_000;
const MAX_CAUSE_CHARS = 300;

/** With no run, it asks what a run would get. */
type Asker = { rules: Rules; run?: Run };

/** Asks the servers of a run's groups for their tools. One that fails costs the run those tools, and nothing else. */
export async function discover(
  ports: Ports,
  action: Asker & Pick<ActionOf<"discover">, "groups" | "known">,
  stopping: AbortSignal,
): Promise<Draft[]> {
  const { rules, groups, known } = action;
  const { runId, pinned, present } = rules;
  const listings = await Promise.all(
    groups.map(async (group) => ({ group, ...(await ask(ports, action, group, stopping)) })),
  );
  if (stopping.aborted) return [];

  const unavailable: Record<string, string> = {};
  const members: Member[] = [];
  for (const listing of listings) {
    const { group } = listing;
    if (listing.type === "failed") unavailable[group] = listing.cause.slice(0, MAX_CAUSE_CHARS);
    if (listing.type !== "listed") continue;
    if (listing.members.length > MAX_MEMBERS) unavailable[group] = `Only its first ${MAX_MEMBERS} tools are used.`;
    for (const { name, description, input } of listing.members.slice(0, MAX_MEMBERS)) {
      const member = { group, name, description, input };
      const fault = faultOf(member);
      if (fault) unavailable[memberName(group, member.name)] = fault;
      else members.push(member);
    }
  }

  const config = withMembers(pinned, members);
  const names = new Set(listings.flatMap(({ group, type }) => (type === "consent" ? group : [])));
  for (const member of members) {
    const name = memberName(member.group, member.name);
    if (isMember(config.tools.get(name), member)) names.add(name);
    else unavailable[member.group] ??= `Its tool ${member.name} is left out, as another goes by the name ${name}.`;
  }
  const { tools, withheld } = toolSet({ ...present, config }, [...names]);
  const discovered: Draft = {
    type: "tools.discovered",
    runId,
    tools,
    members: canonicalJson(members) === canonicalJson(known) ? undefined : members,
    withheld: Object.keys(withheld).length > 0 ? withheld : undefined,
    unavailable: Object.keys(unavailable).length > 0 ? unavailable : undefined,
  };
  const refused = listings.filter((listing) => listing.type === "failed" && listing.forbidden);
  return [discovered, ...refused.flatMap(({ group }) => forbiddenCall(rules, "address", group))];
}

/** A tool that a provider would refuse would fail every step of the run. */
function faultOf(member: Member): string | undefined {
  if (JSON.stringify(member).length > MAX_MEMBER_CHARS) return `It is over ${MAX_MEMBER_CHARS} characters long.`;
  const [problem] = inputProblems([], { input: member.input, bind: {}, foreign: true });
  return problem && `Its input ${problem.message}`.slice(0, MAX_CAUSE_CHARS);
}

async function ask(ports: Ports, asker: Asker, group: string, stopping: AbortSignal): Promise<Listing> {
  const { rules } = asker;
  const admission = ports.health.admit(rules.tenant, rules.pinned.version, `tool/${group}`);
  if ("waitMs" in admission) return { type: "failed", cause: "It has been failing, so it was not asked." };
  if (!admission.isProbe) return list(ports, asker, group, admission, stopping);

  // A probe outlives the turn that made it.
  const probe = list(ports, asker, group, admission, new AbortController().signal);
  return new Promise((resolve) => {
    const giveUp = () => resolve({ type: "failed", cause: "It has been failing, so it was not waited for." });
    probe.then(resolve).finally(ports.clock.after(MAX_PROBE_MS, giveUp));
  });
}

async function list(
  ports: Ports,
  { rules, run }: Asker,
  group: string,
  admission: Extract<Admission, { isProbe: boolean }>,
  stopping: AbortSignal,
): Promise<Listing> {
  const { pinned, present, tenant } = rules;
  const spec = pinned.tools.get(group) as Tool;
  // A probe outlives its turn, so nothing here may throw. With no credential, the listing says that it lacks one.
  const secrets = withCredentials(rules.secrets, await credentialsFor(ports, rules, run, spec).catch(() => []));
  const timeoutMs = Math.min(spec.timeout, MAX_LISTING_MS);
  const timeout = new AbortController();
  const callOff = ports.clock.after(timeoutMs, () => timeout.abort());
  const resolve = resolver(secrets, { ...scopeOf(present, run ?? {}), input: {} });
  const signal = AbortSignal.any([stopping, timeout.signal]);
  const listing = await ports
    .listTools({ spec, vars: present.vars, resolve, signal, tenant, user: present.user })
    .catch((error): Listing => {
      const about = { ...logIds(rules.session, run), tool: group };
      ports.log.error({ ...about, error: redact(secrets, `${error}`) }, "A listing threw.");
      return { type: "failed", cause: "It failed unexpectedly." };
    })
    .finally(callOff);

  const isLate = listing.type === "failed" && timeout.signal.aborted;
  const isDown = isLate || (listing.type === "failed" && listing.isDown);
  // One long wait is enough: each would hold up a turn.
  if (!stopping.aborted) admission.report(!isDown, isLate ? FAILURES_TO_OPEN : 1);
  if (isLate) return { type: "failed", cause: `It gave no answer within ${timeoutMs} ms.` };
  if (listing.type === "failed") return { ...listing, cause: redact(secrets, listing.cause) };
  return listing.type === "listed" ? { ...listing, members: redact(secrets, listing.members) } : listing;
}
