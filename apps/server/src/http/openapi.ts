import { problem } from "@arreio/contract";
import swagger from "@fastify/swagger";
import swaggerUi from "@fastify/swagger-ui";
import { jsonSchemaTransform, jsonSchemaTransformObject } from "fastify-type-provider-zod";
import { z } from "zod";
import type { Configs } from "../config/configs.ts";
import { VERSION } from "../root.ts";
import type { Access, App } from "./access.ts";

export const noContent = z.undefined().describe("Done.");

const WHO: Record<Access, string> = {
  operator: "Needs the operator's key.",
  admin: "Needs an admin.",
  backend: "Needs an admin or a service key.",
  member: "Needs a user, who reaches only their own sessions, or an admin.",
  anyone: "Needs any credential of a tenant.",
  signed: "Needs no key: the URL is signed.",
};

const optionalHeader = (description: string) => z.string().describe(description).optional();
const tenantHeaders = {
  "Arreio-User": optionalHeader("With a key: act as this user. Percent-encoded."),
  "Arreio-Tenant": optionalHeader(
    "With the operator's key: act as this tenant's admin. With an identity provider's token: the tenant to sign in to.",
  ),
};
const postHeaders = { "Idempotency-Key": optionalHeader("A repeat returns the first request's resource.") };

/** Serves the API's description, made from the routes' own schemas. It must come before the routes. */
export async function describeApi(app: App, configs: Configs): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: "3.1.0",
      info: {
        title: "Arreio",
        version: VERSION,
        description: "Clients must tolerate new fields, event types and enum values.",
      },
      components: { securitySchemes: { bearer: { type: "http", scheme: "bearer" } } },
    },
    transform(document) {
      const { schema, route } = document;
      const access = route.config?.access;
      if (!access) return jsonSchemaTransform(document);
      const { documentedBody, ...own } = schema as typeof schema & { documentedBody?: z.ZodType };
      return jsonSchemaTransform({
        ...document,
        schema: {
          ...own,
          body: own.body ?? documentedBody,
          description: [own.description, WHO[access]].filter(Boolean).join(" "),
          security: access === "signed" ? [] : [{ bearer: [] }],
          headers: z.object({
            ...(access !== "operator" && tenantHeaders),
            ...(route.method === "POST" && postHeaders),
          }),
          response: {
            ...(own.response as object),
            default: { content: { "application/problem+json": { schema: problem } } },
          },
        },
      });
    },
    transformObject: jsonSchemaTransformObject,
  });
  await app.register(swaggerUi, { routePrefix: "/docs", theme: { title: "Arreio API" } });
  app.get("/openapi.json", { schema: { hide: true } }, async () => app.swagger());
  app.get("/config.schema.json", { schema: { hide: true } }, async () => configs.jsonSchema());
}
