import { resolve } from "node:path";
import { allowProblem } from "@arreio/egress";
import { DEFAULT_MODELS } from "@arreio/models";
import { type Endpoint, wholeNumber } from "@arreio/runtime";
import { StartupError } from "@arreio/store";
import { type OtlpSettings, otlpSettings, wantsOtlp } from "@arreio/telemetry";
import { z } from "zod";
import type { ToolDefinition } from "./arreio.d.ts";

export const MIN_KEY_CHARS = 32;
/** A server with one model takes any name for it. The others answer that they have none of this name. */
const UNNAMED_MODEL = "default";

export type Environment = Record<string, string | undefined>;

const url = (protocol: RegExp, example: string) =>
  z.url({ protocol, error: `must be a URL such as ${example}` }).optional();

const key = z
  .string({ error: `must be set, to at least ${MIN_KEY_CHARS} random characters (openssl rand -hex 32)` })
  .min(MIN_KEY_CHARS, `must have at least ${MIN_KEY_CHARS} characters`);

const list = z
  .string()
  .default("")
  .transform((text) => text.split(",").flatMap((entry) => entry.trim() || []));

const storage = z.object({
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//, "must be a URL such as postgres://user:password@host/database")
    .optional(),
  ARREIO_DATA_DIR: z.string().default(".arreio"),
  ARREIO_LOG_LEVEL: z
    .enum(["debug", "info", "warn", "error", "silent"], { error: "must be debug, info, warn, error or silent" })
    .default("info"),
});

const model = z.object({
  ANTHROPIC_API_KEY: z.string().optional(),
  ANTHROPIC_BASE_URL: url(/^https?$/, "https://api.anthropic.com"),
  OPENAI_API_KEY: z.string().optional(),
  OPENAI_BASE_URL: url(/^https?$/, "http://localhost:11434/v1"),
  ARREIO_MODEL: z.string().optional(),
});

const server = z.object({
  HOST: z.string().default("127.0.0.1"),
  PORT: wholeNumber(0, 65_535).optional(),
  REDIS_URL: url(/^rediss?$/, "redis://host:6379"),
  ARREIO_PUBLIC_URL: url(/^https?$/, "https://agents.example.com"),
  ARREIO_OPERATOR_KEY: key,
  ARREIO_SECRET_KEY: key,
  ARREIO_SECRET_KEY_FALLBACKS: list.refine((keys) => keys.every(({ length }) => length >= MIN_KEY_CHARS), {
    error: `must be keys of at least ${MIN_KEY_CHARS} characters, with commas between them`,
  }),
  ARREIO_RATE_LIMIT: wholeNumber(0, 1_000_000_000).default(60),
  ARREIO_BUSY_PERCENT: wholeNumber(0, 100).default(50),
  ARREIO_EGRESS_ALLOW: list.superRefine((entries, context) => {
    const problem = entries.map(allowProblem).find(Boolean);
    if (problem) context.addIssue({ code: "custom", message: `has a bad entry: ${problem}` });
  }),
});

/** The model that the operator gives every tenant, for each tier that its config leaves undefined. */
export interface OperatorModel {
  endpoint: Endpoint;
  name: string;
}

export type StorageSettings = ReturnType<typeof readStorageSettings>;
/** `tools` come from a program that embeds the server. */
export type Settings = ReturnType<typeof readSettings> & { tools?: ToolDefinition[] };

export function readStorageSettings(environment: Environment) {
  const { DATABASE_URL, ARREIO_DATA_DIR, ARREIO_LOG_LEVEL } = parseSettings(storage, environment);
  return { databaseUrl: DATABASE_URL, dataDir: resolve(ARREIO_DATA_DIR), logLevel: ARREIO_LOG_LEVEL };
}

export function readSettings(environment: Environment) {
  const settings = parseSettings(server, environment);
  if (settings.ARREIO_OPERATOR_KEY === settings.ARREIO_SECRET_KEY) {
    throw new StartupError("ARREIO_SECRET_KEY must differ from ARREIO_OPERATOR_KEY, which is sent with requests.");
  }
  if (settings.ARREIO_SECRET_KEY_FALLBACKS.includes(settings.ARREIO_OPERATOR_KEY))
    throw new StartupError(
      "ARREIO_SECRET_KEY_FALLBACKS must not hold ARREIO_OPERATOR_KEY, which is sent with requests.",
    );
  return {
    ...readStorageSettings(environment),
    host: settings.HOST,
    port: settings.PORT,
    publicUrl: settings.ARREIO_PUBLIC_URL,
    redisUrl: settings.REDIS_URL,
    operatorKey: settings.ARREIO_OPERATOR_KEY,
    secretKey: settings.ARREIO_SECRET_KEY,
    secretKeyFallbacks: settings.ARREIO_SECRET_KEY_FALLBACKS,
    rateLimit: settings.ARREIO_RATE_LIMIT,
    busyPercent: settings.ARREIO_BUSY_PERCENT,
    egressAllow: settings.ARREIO_EGRESS_ALLOW,
    operatorModel: readOperatorModel(environment),
    toolsModule: readToolsModule(environment),
    ...readOtlp(environment),
    /** For the types of tool, which read their own. */
    environment,
  };
}

export function readToolsModule(environment: Environment): string | undefined {
  const { ARREIO_TOOLS } = parseSettings(z.object({ ARREIO_TOOLS: z.string().optional() }), environment);
  return ARREIO_TOOLS && resolve(ARREIO_TOOLS);
}

/** `OPENAI_BASE_URL` comes first. With both keys, `ARREIO_MODEL` decides, and without it Anthropic's is used. */
export function readOperatorModel(environment: Environment): OperatorModel | undefined {
  const { ANTHROPIC_API_KEY, ANTHROPIC_BASE_URL, OPENAI_API_KEY, OPENAI_BASE_URL, ARREIO_MODEL } = parseSettings(
    model,
    environment,
  );
  const prefersOpenAi = OPENAI_BASE_URL || (OPENAI_API_KEY && ARREIO_MODEL && !ARREIO_MODEL.startsWith("claude"));
  if (ANTHROPIC_API_KEY && !prefersOpenAi) {
    return {
      endpoint: { owner: "operator", type: "anthropic", apiKey: ANTHROPIC_API_KEY, baseUrl: ANTHROPIC_BASE_URL },
      name: ARREIO_MODEL ?? DEFAULT_MODELS.anthropic,
    };
  }
  if (!OPENAI_API_KEY && !OPENAI_BASE_URL) return undefined;
  const type =
    !OPENAI_BASE_URL || new URL(OPENAI_BASE_URL).hostname === "api.openai.com" ? "openai" : "openai-compatible";
  return {
    endpoint: { owner: "operator", type, apiKey: OPENAI_API_KEY, baseUrl: OPENAI_BASE_URL },
    name: ARREIO_MODEL ?? (type === "openai" ? DEFAULT_MODELS.openai : UNNAMED_MODEL),
  };
}

/** An empty setting counts as unset, which is how env files and Compose pass one. Values are never quoted back. */
export function parseSettings<Schema extends z.ZodType>(schema: Schema, environment: Environment): z.output<Schema> {
  const set = Object.entries(environment).flatMap(([name, value]) => (value?.trim() ? [[name, value.trim()]] : []));
  const { data, error } = schema.safeParse(Object.fromEntries(set));
  if (error)
    throw new StartupError(`${error.issues.map(({ path, message }) => `${String(path[0])} ${message}`).join("; ")}.`);
  return data;
}

/** A platform may set these for every program that it runs, so ones that cannot be used here stop only the export. */
function readOtlp(environment: Environment): { otlp?: OtlpSettings; otlpProblem?: string } {
  try {
    return { otlp: parseSettings(wantsOtlp, environment) ? parseSettings(otlpSettings, environment) : undefined };
  } catch (error) {
    return { otlpProblem: (error as StartupError).message };
  }
}
