import { isSecret, type JsonObject, name, toolBase, value, withToolDefaults } from "@arreio/core";
import { z } from "zod";
import { isSystem, type Name, parseName } from "./names.ts";
import { Refused } from "./refused.ts";
import { parseAddress } from "./source/address.ts";

const MAX_QUERY_CHARS = 100_000;
const MAX_DESCRIBE_CHARS = 2_000;
const MAX_PARAMS = 1_000;
const MAX_NAMES = 2_000;
const MAX_NAME_CHARS = 300;

export type Scalar = string | number | boolean | null;
export type SqlInput = { query?: string; params?: (Scalar | Scalar[])[]; describe?: string };

const scalars = ["string", "number", "boolean", "null"].map((type) => ({ type }));
const INPUT: JsonObject = {
  type: "object",
  properties: {
    query: {
      type: "string",
      maxLength: MAX_QUERY_CHARS,
      description: "One PostgreSQL SELECT. Rows come back as arrays, and numeric values as exact strings.",
    },
    params: {
      type: "array",
      maxItems: MAX_PARAMS,
      items: { anyOf: [...scalars, { type: "array", items: { anyOf: scalars } }] },
      description: "The values of $1, $2 and so on.",
    },
    describe: {
      type: "string",
      maxLength: MAX_DESCRIBE_CHARS,
      description:
        'In place of query: "*" lists the tables that you may read, and "schema.table" or "schema.*" gives their ' +
        "columns. Separate several with commas. The system catalogs cannot be queried.",
    },
  },
  additionalProperties: false,
};

function qualifiedNames(example: string, faultOf: (name: Name) => string | false) {
  const qualified = z
    .string()
    .max(MAX_NAME_CHARS, { abort: true })
    .transform((text, context) => {
      const parsed = parseName(text);
      const isQualified = parsed?.schema !== undefined && !parsed.schema.includes("*");
      const fault = isQualified ? faultOf(parsed) : `must name its schema, as in ${example}`;
      if (fault) context.addIssue(fault);
      return parsed as Required<Name>;
    });
  return z.array(qualified).max(MAX_NAMES);
}

const tables = qualifiedNames("sales.orders or sales.*", (table) =>
  isSystem(table)
    ? "is one of Postgres's own, which no role may read"
    : /.\*|\*./.test(table.name) && "can have * only for a whole schema, as in sales.*",
);
const functions = qualifiedNames("public.unaccent", ({ name }) => name.includes("*") && "must name one function");

export const sqlSchema = toolBase
  .omit({ input: true, idempotent: true, once: true, reconcile: true, undo: true, callback: true })
  .extend({
    type: z.literal("sql"),
    effect: z.literal("read", "must be read: a sql tool cannot write").default("read"),
    connection: value(["vars"]).describe("A postgres:// URL. Keep it in a secret."),
    ca: z.string().includes("BEGIN CERTIFICATE", "must be in PEM").describe("Who signs the server's key.").optional(),
    tables: z.record(name, tables).describe("What each role may read: schema.table, or schema.*."),
    functions: functions.default([]).describe("The database's own functions that a query may call."),
    maxRows: z.int().min(1).max(100_000).default(1_000),
    maxBytes: z.int().min(1_000).max(5_000_000).default(1_000_000),
  })
  .superRefine(({ connection, bind }, context) => {
    const refuse = (message: string, ...path: string[]) => context.addIssue({ code: "custom", path, message });
    for (const [argument, given] of Object.entries(bind)) {
      if (argument !== "query" && argument !== "params") refuse("is neither query nor params", "bind", argument);
      else if (isSecret(given)) refuse("cannot be a secret", "bind", argument);
    }
    try {
      if (typeof connection !== "object") parseAddress(connection);
    } catch (error) {
      if (!(error instanceof Refused)) throw error;
      refuse(error.message, "connection");
    }
  })
  .transform((keys) => withToolDefaults({ ...keys, input: INPUT }));

export type SqlSpec = z.infer<typeof sqlSchema>;
