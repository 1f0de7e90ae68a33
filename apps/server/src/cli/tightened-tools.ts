import {
  type ConfigDocument,
  type ConfigProblem,
  canBeSpared,
  type Declared,
  gatingOf,
  type ToolSpec,
  withNamedMembers,
} from "@arreio/core";

const MAX_NAMED_SOURCES = 3;

/** The tools whose waiver or `unless` ends with text from outside, where the config has not said what happens then. */
export function tightenedTools(document: ConfigDocument, provided: Record<string, ToolSpec>): ConfigProblem[] {
  const all = withNamedMembers({ ...provided, ...document.tools });
  const kits = Object.values(document.agents).map(({ tools }) =>
    all.filter(({ name, member }) => tools.includes(name) || (member && tools.includes(member.group))),
  );
  return withNamedMembers(document.tools).flatMap(({ name, spec, path }) => {
    const reaching = kits.filter((kit) => kit.some((tool) => tool.name === name || tool.spec.undo?.tool === name));
    if (!canBeSpared(spec) || spec.approval?.whenUntrusted || reaching.length === 0) return [];
    const gating = gatingOf(spec);
    const message =
      `${gating ? "unless" : "the waiver"} stops applying once a session holds ${sourcesAmong(reaching.flat())}; ` +
      `${gating?.by.join(" or ") || "an admin"} is then asked. whenUntrusted names who confirms, or opts out`;
    return { path: [...path, "approval"], message };
  });
}

function sourcesAmong(tools: Declared[]): string {
  const names = [
    ...new Set(tools.flatMap(({ name, spec, member }) => (spec.untrusted ? (member?.group ?? name) : []))),
  ];
  if (names.length === 0) return "an attachment";
  const more = names.length > MAX_NAMED_SOURCES ? ` or ${names.length - MAX_NAMED_SOURCES} more` : "";
  return `an attachment or a result of ${names.slice(0, MAX_NAMED_SOURCES).join(", ")}${more}`;
}
