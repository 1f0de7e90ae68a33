import type { ConfigDocument, ConfigProblem, JsonObject } from "@arreio/core";
import type { Base, Revision } from "@arreio/store";
import type { Configs } from "../config/configs.ts";
import { type Document, invalidAt } from "../config/document.ts";
import { merged } from "./overrides.ts";
import { baseProblems, overrideProblems, ownProblems, unsetVariables } from "./restrictions.ts";

export interface Checker {
  configs: Configs;
  runners?: { lacks(document: ConfigDocument): ConfigProblem[] };
}

/** A tenant's config that has passed every check. `document` is what gets stored and run. */
export type Draft = Pick<Revision, "document" | "extension"> & { parsed: ConfigDocument };

/** These throw `InvalidConfig`. A base must be a whole config by itself. */
export function checkBase({ configs, runners }: Checker, base: Document): ConfigDocument {
  const parsed = configs.check(base, runners?.lacks);
  refuse(baseProblems(base.value), base);
  return parsed;
}

/** With no `operatorVars`, which only a server knows, every variable is taken to be set. */
export function draftOf(
  { configs, runners }: Checker,
  own: Document,
  base: Base | undefined,
  operatorVars?: JsonObject,
): Draft {
  refuse(ownProblems(own.value), own);
  if (!base) return { document: own.value, extension: null, parsed: configs.check(own, runners?.lacks) };

  const document = merged(base.document, own.value);
  refuse(overrideProblems(base.document, own.value, document), own);
  const parsed = configs.check({ ...own, value: document }, runners?.lacks);
  if (operatorVars) refuse(unsetVariables(document, { ...parsed.vars, ...operatorVars }), own);
  const extension = { own: own.value, base: { name: base.name, version: base.version, document: base.document } };
  return { document, extension, parsed };
}

export function refuse(found: Iterable<ConfigProblem>, { lineOf }: Document): void {
  const problems = [...found];
  if (problems.length > 0) throw invalidAt(problems, lineOf);
}
