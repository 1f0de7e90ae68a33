import { artifacts } from "@arreio/artifacts";
import { channels as messaging } from "@arreio/channels";
import { evals } from "@arreio/evals";
import { files } from "@arreio/files";
import { knowledge } from "@arreio/knowledge";
import { mcp } from "@arreio/mcp";
import { memory } from "@arreio/memory";
import { protocols } from "@arreio/protocols";
import type { Capability, Channels } from "@arreio/runtime";
import { sandbox } from "@arreio/sandbox";
import { schedules } from "@arreio/schedules";
import { skills } from "@arreio/skills";
import { sql } from "@arreio/sql";
import { tools } from "@arreio/tools";
import { usage } from "@arreio/usage";
import { webhooks } from "@arreio/webhooks";
import { retention } from "./privacy/retention.ts";
import { identityProviders } from "./sign-in/config.ts";
import { sealedTables } from "./tenants/places.ts";

/** Everything that the server can do beyond the loop itself. */
export const capabilities: Capability[] = [
  tools,
  sql,
  mcp,
  sandbox,
  artifacts,
  memory,
  skills,
  knowledge,
  files,
  schedules,
  webhooks,
  messaging,
  protocols,
  evals,
  usage,
  retention,
  identityProviders,
];

export const channels = capabilities.find((capability) => capability.channels)?.channels as Channels;
export const personalData = capabilities.flatMap((capability) => capability.personalData ?? []);
export const sealed = sealedTables(capabilities.flatMap((capability) => capability.sealed ?? []));
