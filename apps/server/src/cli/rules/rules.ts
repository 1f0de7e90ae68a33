import { writeFile } from "node:fs/promises";
import type { Rule } from "@arreio/client";
import { stringify } from "yaml";
import { readConfigFile } from "../config-file.ts";
import { connect } from "../connect.ts";
import { reportInvalid } from "../findings.ts";
import { oneLine, type Reporting, report } from "../output.ts";
import { count } from "../words.ts";
import { withRules } from "./rules-file.ts";

const rules = () => connect("the tenant's admin key").rules;

export async function listRules({ json, ...query }: Reporting & { agent?: string; status?: Rule["status"] }) {
  const data: Rule[] = [];
  for await (const rule of rules().list(query)) data.push(rule);
  if (json) report({ json }, { data, nextCursor: null }, []);
  else if (data.length > 0) console.log(data.map(describe).join("\n\n"));
  else console.error("No rules.");
}

export async function editRule(id: string, text: string, options: Reporting): Promise<void> {
  const rule = await rules().update(id, { text });
  const pending = rule.versions.find(({ status }) => status === "pending");
  const next = pending && `Version ${pending.version} waits for: arreio approvals approve ${pending.approvalId}`;
  report(options, rule, [next ?? `That is the text of version ${rule.version}, which is in force.`]);
}

export async function revokeRule(id: string, options: Reporting): Promise<void> {
  await rules().revoke(id);
  const rule = await rules().get(id);
  const warning = `The config has it too, and it holds until you take it out of agents.${rule.agent}.rules.`;
  report(options, rule, [`Revoked: ${rule.text}`, ...(rule.inConfig ? [warning] : [])]);
}

export async function exportRules(file: string | undefined, options: Reporting): Promise<void> {
  const exported = await rules().export();
  if (file === undefined) {
    if (options.json) return report(options, exported, []);
    return void process.stdout.write(stringify(exported, { lineWidth: 0 }));
  }
  try {
    const { text, added, missing } = withRules(await readConfigFile(file), exported);
    if (added > 0) await writeFile(file, text);
    report(options, { added, missing }, [
      ...missing.map((agent) => `${file} has no agent ${agent}, so its rules were left out.`),
      added > 0 ? `Added ${count(added, "rule")} to ${file}.` : `No rule was added to ${file}.`,
    ]);
  } catch (error) {
    reportInvalid(file, error, options);
  }
}

/** Only the id starts a line, so that no rule's text can pass for another rule. */
function describe({ id, agent, status, version, text, origin, inConfig, versions }: Rule): string {
  const rows = {
    Rule: text,
    Edit: status === "active" && versions.find((other) => other.status === "pending")?.text,
    Run: origin.runId,
  };
  const details = Object.entries(rows).flatMap(([label, value]) =>
    value ? `  ${label.padEnd(6)}${oneLine(value)}` : [],
  );
  return [`${id}  ${agent}, version ${version}, ${status}${inConfig ? ", in the config" : ""}`, ...details].join("\n");
}
