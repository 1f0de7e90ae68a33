import { isDeepStrictEqual } from "node:util";
import type { RuleExport } from "@arreio/client";
import { isJsonObject } from "@arreio/core";
import { isMap, isSeq, parseDocument } from "yaml";
import { readDocument } from "../../config/document.ts";
import { append, editable } from "../yaml-text.ts";

/** A config's text with the rules that it lacks. `missing` has the agents that it does not define. */
export function withRules(bytes: Buffer, exported: RuleExport): { text: string; added: number; missing: string[] } {
  // A copy in which agents that share an anchor share no object.
  const wanted = JSON.parse(JSON.stringify(readDocument(bytes).value));
  const file = editable(bytes);
  let { source } = file;
  const isJson = /^\s*\{\s*"/.test(source);

  const agents = new Map(Object.entries(isJsonObject(wanted.agents) ? wanted.agents : {}));
  const missing: string[] = [];
  let added = 0;
  for (const [name, { rules }] of Object.entries(exported.agents)) {
    const agent = agents.get(name);
    if (!isJsonObject(agent)) {
      missing.push(name);
      continue;
    }
    const written = Array.isArray(agent.rules) ? agent.rules : [];
    const lacking = rules.filter((rule) => !written.some((other) => `${other}`.trim() === rule));
    if (lacking.length === 0) continue;
    added += lacking.length;
    agent.rules = [...written, ...lacking];
    if (!isJson) source = addToYaml(source, name, written, lacking);
  }

  if (isJson) source = `${JSON.stringify(wanted, null, /^[ \t]+/m.exec(source)?.[0])}\n`;
  if (!isDeepStrictEqual(JSON.parse(JSON.stringify(readDocument(Buffer.from(source)).value)), wanted)) {
    throw new Error(
      "The rules cannot be added to just their agents, as happens with anchors. Leave the file out, and paste what is printed.",
    );
  }
  return { text: file.restore(source), added, missing };
}

/** Only inserts, since printing the document again would restyle the rest. `written` may come from a merge key. */
function addToYaml(source: string, name: string, written: unknown[], lacking: string[]): string {
  const agent = parseDocument(source, { merge: true, stringKeys: true }).getIn(["agents", name]);
  if (!isMap(agent)) return source;
  const quoted = (rules: unknown[]) => rules.map((rule) => JSON.stringify(rule));
  const list = agent.get("rules", true);
  if (isSeq(list)) {
    const items = quoted(lacking);
    return append(source, list, list.flow ? items : items.map((item) => `- ${item}`));
  }
  if (list) return source;
  const items = quoted([...written, ...lacking]);
  const key = agent.flow ? [`rules: [${items.join(", ")}]`] : ["rules:", ...items.map((item) => `  - ${item}`)];
  return append(source, agent, key);
}
