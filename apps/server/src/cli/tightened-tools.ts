import {
  type ConfigDocument,
  type ConfigProblem,
  canBeSpared,
  type Declared,
  everyStep,
  gatingOf,
  type ToolSpec,
  withNamedMembers,
} from "@arreio/core";

const MAX_NAMED_SOURCES = 3;

/** The tools whose waiver or `unless` ends with text from outside, where the config has not said what happens then. */
export function tightenedTools(document: ConfigDocument, provided: Record<string, ToolSpec>): ConfigProblem[] {
  const all = withNamedMembers({ ...provided, ...document.tools });
  const kits = Object.keys(document.agents).map((agent) => withinReach(document, all, agent));
  return withNamedMembers(document.tools).flatMap(({ name, spec, path }) => {
    const reaching = kits.filter((kit) => kit.some((tool) => tool.name === name));
    if (!canBeSpared(spec) || spec.approval?.whenUntrusted || reaching.length === 0) return [];
    const gating = gatingOf(spec);
    const message =
      `${gating ? "unless" : "the waiver"} stops applying once a session holds ${sourcesAmong(reaching.flat())}; ` +
      `${gating?.by.join(" or ") || "an admin"} is then asked. whenUntrusted names who confirms, or opts out`;
    return { path: [...path, "approval"], message };
  });
}

/** The tools that can be called in a session of `first`: its own, its flows', and those of its specialists. */
function withinReach({ agents }: ConfigDocument, all: Declared[], first: string): Declared[] {
  const named = (names: (string | undefined)[]) =>
    all.filter(({ name, member }) => names.includes(name) || (member && names.includes(member.group)));
  const ofAgent = (agent = "") => named(agents[agent]?.intents ?? agents[agent]?.tools ?? []);
  const reached = new Set(ofAgent(first));
  for (const { spec } of reached) {
    const steps = [...everyStep(spec.steps ?? [])].map(([step]) => step);
    const called = named([spec.undo?.tool, ...steps.map(({ call }) => call)]);
    const theirs = [spec.agent, ...steps.map(({ handoff }) => handoff)].flatMap((agent) => ofAgent(agent));
    for (const tool of [...called, ...theirs]) reached.add(tool);
  }
  return [...reached];
}

function sourcesAmong(tools: Declared[]): string {
  const names = [
    ...new Set(tools.flatMap(({ name, spec, member }) => (spec.untrusted ? (member?.group ?? name) : []))),
  ];
  if (names.length === 0) return "an attachment";
  const more = names.length > MAX_NAMED_SOURCES ? ` or ${names.length - MAX_NAMED_SOURCES} more` : "";
  return `an attachment or a result of ${names.slice(0, MAX_NAMED_SOURCES).join(", ")}${more}`;
}
