import {
  duration,
  groupBase,
  HEADER_NAME,
  name,
  secretValue,
  type ToolSpec,
  urlProblem,
  value,
  withToolDefaults,
} from "@arreio/core";
import { z } from "zod";

const MAX_URL_CHARS = 4_000;
const MAX_SCOPES = 100;
const OWN_HEADER =
  /^(mcp-.*|accept(-encoding)?|connection|content-(length|type)|expect|host|idempotency-key|keep-alive|last-event-id|transfer-encoding|upgrade)$/i;

export const SCOPE = /^[\x21\x23-\x5b\x5d-\x7e]{1,300}$/;

const oauth = z
  .strictObject({
    scopes: z
      .array(z.string().regex(SCOPE, "must be one scope, with no spaces"))
      .max(MAX_SCOPES)
      .describe("What to ask for. If left out, what the server says that it needs.")
      .optional(),
    issuer: z
      .url({ protocol: /^https?$/, error: "must be an http or https URL" })
      .describe("The authorization server. If left out, the first that the MCP server names.")
      .optional(),
    clientId: z.string().min(1).max(2_000).describe("If left out, Arreio registers a client itself.").optional(),
    clientSecret: secretValue.optional(),
    timeout: duration("7d").prefault("1h").describe("How long a run waits for consent."),
  })
  .refine(({ clientSecret, clientId, issuer }) => !clientSecret || (clientId && issuer), {
    path: ["clientSecret"],
    error: "needs clientId, and issuer to say where it may be sent",
  });

export const mcpSchema = groupBase
  .extend({
    type: z.literal("mcp"),
    url: z
      .string({ error: 'must be a string; in YAML, quote one that starts with a brace: "{vars.crm}/mcp"' })
      .max(MAX_URL_CHARS)
      .describe("A Streamable HTTP endpoint. May start with {vars.NAME}, a variable of the tenant.")
      .optional(),
    headers: z.record(z.string(), value(["user", "session", "vars", "context"])).default({}),
    oauth: oauth.describe("Each user connects an account of their own.").optional(),
    stdio: name.describe("In place of url: a server in the operator's ARREIO_MCP_STDIO.").optional(),
  })
  .superRefine(({ url, stdio, headers, oauth }, context) => {
    const refuse = (message: string | undefined, ...path: string[]) =>
      message && context.addIssue({ code: "custom", path, message });
    if ((url === undefined) === (stdio === undefined)) refuse("must have either url or stdio");
    if (url !== undefined) refuse(urlProblem(url), "url");
    if (stdio && oauth) refuse("is only for a server with a url", "oauth");
    for (const header of Object.keys(headers)) {
      const isOwn = OWN_HEADER.test(header) || (oauth && header.toLowerCase() === "authorization");
      if (stdio) refuse("is only for a server with a url", "headers", header);
      else if (isOwn) refuse("is a header that Arreio sets itself", "headers", header);
      else if (!HEADER_NAME.test(header)) refuse("is not a valid header name", "headers", header);
    }
  })
  .transform(({ tools, ...keys }) => withToolDefaults({ ...keys, members: tools }));

export type McpSpec = Omit<z.infer<typeof mcpSchema>, "members"> & Pick<ToolSpec, "members">;
export type OAuthSpec = z.infer<typeof oauth>;
