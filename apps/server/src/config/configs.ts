import {
  type Config,
  type ConfigDocument,
  type ConfigProblem,
  checkConfig,
  compileConfig,
  configSchema,
  type JsonObject,
  type Provided,
  TIERS,
} from "@arreio/core";
import { type Models, OPERATOR_PROVIDER } from "@arreio/runtime";
import type { ConfigEffects } from "@arreio/store";
import { z } from "zod";
import { parseFields } from "../issues.ts";
import type { OperatorModel } from "../settings.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { type Document, invalidAt } from "./document.ts";
import { agentKeys, sectionEffects, sectionProblems, sectionsOf, topKeys } from "./sections.ts";

/** Reads tenants' configs as this server understands them. */
export class Configs {
  readonly #toolbox: Toolbox;
  readonly #schema: ReturnType<typeof configSchema>;
  readonly #provided: Provided;

  constructor(toolbox: Toolbox, cost: Models["cost"], operatorModel: OperatorModel | undefined) {
    this.#toolbox = toolbox;
    const types = [...toolbox.types.values()].map(({ schema }) => schema);
    this.#schema = configSchema(types, topKeys, agentKeys);
    const tiers = operatorModel
      ? TIERS.map((tier) => [tier, { provider: OPERATOR_PROVIDER, name: operatorModel.name }])
      : [];
    this.#provided = {
      tools: toolbox.provided,
      models: Object.fromEntries(tiers),
      cost(model, { providers }, usage) {
        const provider = model.provider === OPERATOR_PROVIDER ? operatorModel?.endpoint : providers[model.provider];
        // A provider that is not defined is reported as that.
        return provider ? cost(provider, model, usage) : 0;
      },
    };
  }

  jsonSchema(): object {
    return { title: "Arreio tenant config", ...z.toJSONSchema(this.#schema, { io: "input" }) };
  }

  /** For a document that stands by itself. Throws `InvalidConfig`. `lacks` is what only a running server can tell. */
  check({ value, lineOf }: Document, lacks?: (document: ConfigDocument) => ConfigProblem[]): ConfigDocument {
    const refuse = (problems: ConfigProblem[]) => invalidAt(problems, lineOf);
    const parsed = parseFields(this.#schema, value);
    if (parsed.problems) throw refuse(parsed.problems);
    const problems = [
      ...checkConfig(parsed.data, this.#provided),
      ...this.#toolbox.problems(parsed.data),
      ...(lacks?.(parsed.data) ?? []),
      ...sectionProblems(parsed.data),
    ];
    if (problems.length > 0) throw refuse(problems);
    return parsed.data;
  }

  /** For a document that passed `check` when it was stored. */
  compile(version: number, written: JsonObject): Config {
    const document = this.#schema.parse(written);
    return compileConfig(version, document, this.#provided, sectionsOf(document));
  }

  /** What must commit with `document`, as it takes the place of the stored one `before`. */
  effects(document: ConfigDocument, before: JsonObject): ConfigEffects {
    return sectionEffects(document, this.#schema.parse(before), Date.now());
  }
}
