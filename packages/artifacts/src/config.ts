import { MAX_ARTIFACT_LINK_TTL } from "@arreio/contract";
import { type Config, duration } from "@arreio/core";
import { entriesOf, type Section } from "@arreio/runtime";
import { z } from "zod";

const settings = z.strictObject({
  liveLink: duration(MAX_ARTIFACT_LINK_TTL)
    .describe("For this long, whoever holds the link that the model gets runs its queries as the owner.")
    .optional(),
});

export const settingsSection: Section<z.infer<typeof settings>> = {
  key: "artifacts",
  per: "tenant",
  schema: settings.describe("Left out, the link that the model gets shows a snapshot, and runs no query.").optional(),
};

export function liveLinkMs(config: Config): number | undefined {
  return entriesOf(config, settingsSection).get(settingsSection.key)?.liveLink;
}
