import type { Config } from "@arreio/core";
import { entriesOf, type Guidance, type Section, type TenantAccess } from "@arreio/runtime";
import { z } from "zod";
import { fingerprintOf } from "../wording.ts";
import { selectVersions } from "./table.ts";

const HEADING = "Always follow these rules:";

export const rulesSection: Section<string[]> = {
  key: "rules",
  per: "agent",
  schema: z
    .array(z.string().trim().min(1, "must not be empty"))
    .describe("They follow the instructions, before the rules that were approved in the inbox.")
    .optional(),
};

function configuredRules(config: Config, agent: string): string[] {
  return entriesOf(config, rulesSection).get(agent) ?? [];
}

export function isConfigured(config: Config, agent: string, fingerprint: string): boolean {
  return configuredRules(config, agent).some((text) => fingerprintOf(text) === fingerprint);
}

/** The config's and then the approved ones, oldest first, and each only once. */
export async function rulesInForce(tenant: TenantAccess, agent: string): Promise<string[]> {
  const approved = await tenant.transaction((tx) => selectVersions(tx, "agent = $1 and status = 'active'", [agent]));
  const byFingerprint = new Map<string, string>();
  for (const text of [...configuredRules(tenant.config, agent), ...approved.reverse().map((row) => row.text)]) {
    const fingerprint = fingerprintOf(text);
    if (!byFingerprint.has(fingerprint)) byFingerprint.set(fingerprint, text);
  }
  return [...byFingerprint.values()];
}

export async function guidance(tenant: TenantAccess, agent: string): Promise<Guidance[]> {
  const lines = (await rulesInForce(tenant, agent)).map((text) => `- ${text.replaceAll("\n", "\n  ")}`);
  return lines.length === 0 ? [] : [{ text: [HEADING, ...lines].join("\n") }];
}
