import { BUILT_IN, type ConfigDocument, type ConfigProblem, type ToolSpec, toolBase } from "@arreio/core";
import type { BuiltIn, Capability, ToolType } from "@arreio/runtime";
import { capabilities } from "../capabilities.ts";

/** The types of tool that a server knows, and the tools that it gives every tenant. */
export class Toolbox {
  readonly types: ReadonlyMap<string, ToolType>;
  readonly builtIns: ReadonlyMap<string, BuiltIn>;
  readonly provided: Record<string, ToolSpec> = {};

  /** `own` has the operator's tools. */
  constructor(own: Capability) {
    const all = [...capabilities, own];
    this.types = new Map(all.flatMap(({ toolTypes = [] }) => toolTypes.map((type) => [type.type, type] as const)));
    this.builtIns = new Map(all.flatMap(({ builtIns = {} }) => Object.entries(builtIns)));
    for (const [name, { run: _, contained: __, ...spec }] of this.builtIns)
      this.provided[name] = toolBase.parse({ type: BUILT_IN, ...spec });
    for (const [name, written] of all.flatMap(({ presets = {} }) => Object.entries(presets)))
      this.provided[name] = (this.types.get(`${written.type}`) as ToolType).schema.parse(written);
  }

  problems(document: ConfigDocument): ConfigProblem[] {
    return problemsOfEach(document, (spec) => this.types.get(spec.type)?.problems?.(spec, document));
  }
}

export function problemsOfEach(
  { tools }: ConfigDocument,
  find: (spec: ToolSpec) => Iterable<ConfigProblem> | undefined,
): ConfigProblem[] {
  return Object.entries(tools).flatMap(([name, spec]) =>
    [...(find(spec) ?? [])].map(({ path, message }) => ({ path: ["tools", name, ...path], message })),
  );
}
