import { ADMIN_ROLE, dangling, expression, name, namedEntries } from "@arreio/core";
import type { Capability, Section } from "@arreio/runtime";
import { z } from "zod";

const MAX_PROVIDERS = 10;

const claim = z.string().min(1).max(200);
const identityProvider = z.strictObject({
  issuer: z.string().min(1).describe("A token's iss must be exactly this."),
  audience: z.string().min(1).describe("A token's aud must have this."),
  jwks: z.url({ protocol: /^https?$/, error: "must be an http or https URL" }).describe("Where its public keys are."),
  allow: expression(["claims", "vars"]).optional(),
  userClaim: claim.default("sub"),
  userPrefix: z.string().max(50).default("").describe("Put before the claim, to make the user's id."),
  rolesClaim: claim.describe("Such as roles or realm_access.roles. It replaces the user's roles.").optional(),
  roles: z
    .record(z.string(), name)
    .describe(
      "The role for each value of that claim. If left out, a value counts as the role of its name, admin apart.",
    )
    .optional(),
});
export type IdentityProvider = z.infer<typeof identityProvider>;

export const signInSection: Section<IdentityProvider> = {
  key: "signIn",
  per: "name",
  schema: namedEntries(identityProvider, MAX_PROVIDERS).describe("Identity providers whose tokens are taken."),

  *problems({ issuer, audience, userPrefix, rolesClaim, roles }, document, own) {
    if (roles && !rolesClaim) yield { path: ["rolesClaim"], message: "is required beside roles" };
    for (const [value, role] of Object.entries(roles ?? {}))
      yield* dangling(["roles", value], role, "role", [ADMIN_ROLE, ...Object.keys(document.roles)]);

    const all = Object.entries((document as { signIn?: Record<string, IdentityProvider> }).signIn ?? {});
    for (const [other, earlier] of all.slice(
      0,
      all.findIndex(([name]) => name === own),
    )) {
      if (earlier.issuer === issuer && earlier.audience === audience)
        yield { path: ["audience"], message: `is that of ${other}, which has the same issuer` };
      if (earlier.issuer !== issuer && earlier.userPrefix === userPrefix)
        yield { path: ["userPrefix"], message: `must differ from that of ${other}, or two people could share an id` };
    }
  },
};

export const identityProviders: Capability = { sections: [signInSection] };
