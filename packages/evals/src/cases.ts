import type { CaseTurn, EvalCase, Expectations } from "@arreio/contract";
import { ADMIN_ROLE, type Call, type Config, type User, withMembers } from "@arreio/core";

const DEFAULT_USER = "user";

export function userOf({ user = DEFAULT_USER, roles, attributes = {} }: EvalCase, config: Config): User {
  return { id: user, roles: roles ?? config.defaultRoles, attributes };
}

export function turnsOf(evalCase: EvalCase): CaseTurn[] {
  return evalCase.turns ?? [{ ...evalCase, say: evalCase.say ?? "" }];
}

/** What a turn's `unanswered` calls a call's wait. */
export function awaitedName({ tool, wait }: Call): string {
  return wait?.for.kind === "signal" ? wait.for.name : tool;
}

/** The tools that checks name, by the check. */
export function toolsIn({ calls = [], notCalled = [] }: Expectations = {}): Record<string, string[]> {
  return { calls: calls.map((call) => (typeof call === "string" ? call : call.tool)), notCalled };
}

/** Names that none of the configs has. A slip in one would make a check that cannot fail. */
export function* unknownNames(evalCase: EvalCase, configs: Config[]): Generator<[path: string, message: string]> {
  const members = Object.entries(evalCase.servers ?? {}).flatMap(([group, listed]) =>
    listed.map((member) => ({ group, ...member })),
  );
  const whole = configs.map((config) => withMembers(config, members));
  function* unknown(path: string, names: string[], kind: "agents" | "roles" | "flags" | "tools" | "groups") {
    for (const name of names) {
      const isServer = kind === "tools" && whole.some(({ groups }) => groups.has(name));
      const isKnown = whole.some((config) => config[kind].has(name)) || (kind === "roles" && name === ADMIN_ROLE);
      if (isKnown && !isServer) continue;
      const fault = isServer
        ? "is a server: name one of its tools"
        : `is not among the config's ${kind === "groups" ? "servers" : kind}`;
      yield [path, `names "${name}", which ${fault}`] as [string, string];
    }
  }

  yield* unknown("agent", [evalCase.agent], "agents");
  yield* unknown("roles", evalCase.roles ?? [], "roles");
  yield* unknown("flags", Object.keys(evalCase.flags ?? {}), "flags");
  yield* unknown("servers", Object.keys(evalCase.servers ?? {}), "groups");
  if (evalCase.turns) yield* unknown("stubs", Object.keys(evalCase.stubs ?? {}), "tools");
  for (const [index, { stubs = {}, decide = {}, expect }] of turnsOf(evalCase).entries()) {
    const at = evalCase.turns ? `turns.${index}.` : "";
    yield* unknown(`${at}stubs`, Object.keys(stubs), "tools");
    yield* unknown(`${at}decide`, Object.keys(decide), "tools");
    for (const [check, tools] of Object.entries(toolsIn(expect)))
      yield* unknown(`${at}expect.${check}`, tools, "tools");
  }
}
