import { namedEntries } from "@arreio/core";
import type { TenantFacts } from "@arreio/runtime";
import { z } from "zod";
import type { Settings } from "./settings.ts";
import { slackSettings } from "./slack/settings.ts";
import { slack } from "./slack/vendor.ts";
import type { Vendor } from "./vendor.ts";
import { whatsappSettings } from "./whatsapp/settings.ts";
import { whatsapp } from "./whatsapp/vendor.ts";
import { SECTION } from "./work.ts";

const MAX_CHANNELS = 50;

export const schema = namedEntries(z.discriminatedUnion("type", [whatsappSettings, slackSettings]), MAX_CHANNELS);

const VENDORS: Record<z.infer<typeof schema>[string]["type"], Vendor> = { whatsapp, slack };

export function vendorOf({ type }: Settings): Vendor {
  return VENDORS[type as keyof typeof VENDORS];
}

export function channelsOf({ config }: TenantFacts): ReadonlyMap<string, Settings> {
  return (config.sections.get(SECTION) ?? new Map()) as ReadonlyMap<string, Settings>;
}
