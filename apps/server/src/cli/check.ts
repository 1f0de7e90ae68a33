import type { ActionMap } from "@arreio/contract";
import type { ConfigDocument, ConfigProblem } from "@arreio/core";
import { createHttp } from "@arreio/egress";
import { createModels } from "@arreio/models";
import type { Models } from "@arreio/runtime";
import { Configs } from "../config/configs.ts";
import { type Document, InvalidConfig, invalidAt, readDocument } from "../config/document.ts";
import { actionMapOf } from "../config/map.ts";
import { checkBase, type Draft, draftOf } from "../fleet/drafts.ts";
import { formatPath } from "../issues.ts";
import { type OperatorModel, readOperatorModel, readToolsModule } from "../settings.ts";
import { loadToolbox } from "../tools/load.ts";
import type { Toolbox } from "../tools/toolbox.ts";
import { readConfigSource } from "./config-source.ts";
import { type Findings, reportFindings } from "./findings.ts";
import { literalKeys } from "./literal-keys.ts";
import type { Reporting } from "./output.ts";
import { tightenedTools } from "./tightened-tools.ts";

/** Stands for the model that a server elsewhere may have. It gets the benefit of the doubt, on its price too. */
const UNSEEN: OperatorModel = { endpoint: { owner: "operator", type: "openai-compatible" }, name: "unseen" };

type Examined = Findings & { document?: ConfigDocument; map?(): ActionMap };

export async function check(file: string, options: Reporting & { base?: string }): Promise<void> {
  reportFindings(file, await examine(file, options.base), options);
}

/** Gives the document, its map and the text to send for it, if there are no errors. */
export async function examine(file: string, baseFile?: string): Promise<Examined & { text?: string }> {
  const base = baseFile === undefined ? undefined : await examine(baseFile);
  if (base?.errors.length) return { errors: base.errors.map((error) => ({ file: baseFile, ...error })), notes: [] };
  try {
    const { text, notes, place } = await readConfigSource(file);
    const found = examineText(text, base?.text, await loadToolbox(readToolsModule(process.env)));
    return { ...found, text, errors: found.errors.map(place), notes: [...found.notes.map(place), ...notes] };
  } catch (error) {
    if (error instanceof InvalidConfig) return { errors: error.problems, notes: [] };
    throw error;
  }
}

function examineText(text: string, baseText: string | undefined, toolbox: Toolbox): Examined {
  const operatorModel = readOperatorModel(process.env);
  const unused = createHttp({ allow: [] });
  const models = createModels({ guarded: unused, direct: unused });
  const cost: Models["cost"] = (provider, ...rest) =>
    provider === UNSEEN.endpoint ? 0 : models.cost(provider, ...rest);
  try {
    const configs = new Configs(toolbox, cost, operatorModel ?? UNSEEN);
    const own = readDocument(Buffer.from(text));
    const { parsed: document, document: written } = draftOffline(configs, own, baseText);
    const { lineOf } = own;
    const found = [
      ...literalKeys(document),
      ...tightenedTools(document, toolbox.provided),
      ...(operatorModel ? [] : borrowedTiers(document)),
    ];
    const notes = found.map(({ path, message }) => ({ path: formatPath(path), message, line: lineOf(path) }));
    return { document, map: () => actionMapOf(configs.compile(0, written), written), errors: [], notes };
  } catch (error) {
    if (error instanceof InvalidConfig) return { errors: error.problems, notes: [] };
    throw error;
  }
}

/** A file that extends nothing may be a base, and so say what only a base may. */
function draftOffline(configs: Configs, own: Document, baseText: string | undefined): Omit<Draft, "extension"> {
  const name = own.value.extends;
  if ((name === undefined) !== (baseText === undefined)) {
    const message = name === undefined ? "is required beside --base" : "needs the base's file, in --base";
    throw invalidAt([{ path: ["extends"], message }], own.lineOf);
  }
  if (baseText === undefined) return { parsed: checkBase({ configs }, own), document: own.value };
  return draftOf({ configs }, own, {
    name: `${name}`,
    version: 0,
    document: readDocument(Buffer.from(baseText)).value,
  });
}

function borrowedTiers({ agents, models }: ConfigDocument): ConfigProblem[] {
  return Object.entries(agents)
    .filter(([, { model }]) => !Object.hasOwn(models, model))
    .map(([name, { model }]) => ({
      path: ["agents", name, "model"],
      message: `this file does not define the tier "${model}", so the server needs an operator's model`,
    }));
}
