import { duration, jsonObject, name } from "@arreio/core";
import { z } from "zod";
import { pageQuery, timestamp, userId } from "./common.ts";

export const MAX_ARTIFACT_LINK_TTL = "1h";
const MAX_SHARED_WITH = 200;
const MAX_PARAMETER_CHARS = 1_000;
const MAX_ENUM_VALUES = 200;

export const artifactValue = z.union([z.string().max(MAX_PARAMETER_CHARS), z.number(), z.boolean()], {
  error: "must be a string, a number or a boolean",
});

export const artifactParameter = z.strictObject({
  type: z.enum(["string", "number", "boolean", "date", "enum"]).describe("A date is YYYY-MM-DD."),
  values: z.array(artifactValue).min(1).max(MAX_ENUM_VALUES).describe("Those of an enum.").optional(),
  default: artifactValue.describe("Makes the parameter optional.").optional(),
  example: artifactValue.describe("Needed where there is no default.").optional(),
});

export const artifactSharing = z.strictObject({
  roles: z.array(name).max(MAX_SHARED_WITH).default([]),
  users: z.array(userId).max(MAX_SHARED_WITH).default([]),
});

const declaredQuery = z.object({
  params: z.record(z.string(), artifactParameter),
  tool: z.string().describe("For admins.").optional(),
  input: jsonObject.describe("For admins.").optional(),
});

export const artifact = z
  .object({
    id: z.string().describe("That of the call that published it."),
    title: z.string(),
    user: z.string().describe("Its owner."),
    agent: z.string(),
    queries: z.record(z.string(), declaredQuery),
    sessionId: z.string().describe("For its owner and admins.").optional(),
    sharing: z
      .object({ roles: z.array(z.string()), users: z.array(z.string()) })
      .describe("For its owner and admins.")
      .optional(),
    createdAt: timestamp,
  })
  .meta({ id: "Artifact" });

export const artifactListQuery = pageQuery.extend({ user: userId.optional(), session: z.guid().optional() });

export const artifactArguments = z.strictObject({ params: z.record(z.string(), artifactValue).default({}) });
export const artifactResult = z.object({ result: z.unknown().describe("The tool's whole result.") });

export const newArtifactLink = z.strictObject({ ttl: duration(MAX_ARTIFACT_LINK_TTL).prefault("15m") });
export const artifactLink = z
  .object({
    url: z.string().describe("Shows the artifact. Whoever holds it runs the artifact's queries as the caller's user."),
    frameUrl: z.string().describe("The page alone, for a host of your own to frame. It runs no query."),
    expiresAt: timestamp,
  })
  .meta({ id: "ArtifactLink" });

export type Artifact = z.infer<typeof artifact>;
export type ArtifactLink = z.infer<typeof artifactLink>;
export type ArtifactParameter = z.infer<typeof artifactParameter>;
export type ArtifactSharing = z.infer<typeof artifactSharing>;
export type ArtifactValue = z.infer<typeof artifactValue>;
