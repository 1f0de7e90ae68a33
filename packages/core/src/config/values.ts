import { z } from "zod";
import { evaluate, expressionProblem, type Scope } from "../expressions.ts";
import { isJsonObject, type Json, type JsonObject } from "../json.ts";

const MAX_EXPRESSION_CHARS = 2_000;
const UNIT_MS = { ms: 1, s: 1_000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DURATION = /^(\d{1,9}(?:\.\d+)?)(ms|s|m|h|d)$/;

/** What every expression in a run may read, and what those about a call may. */
export const RUN_SCOPE = ["user", "session", "vars", "settings", "context"];
export const CALL_SCOPE = ["input", ...RUN_SCOPE];

/** The name of anything in a config. It is also what every provider accepts as a tool's name. */
export const NAME = /^[a-zA-Z0-9][a-zA-Z0-9_-]{0,63}$/;
const NAME_RULE = "must be 1 to 64 letters, digits, _ or -, starting with a letter or digit";
export const name = z.string().regex(NAME, NAME_RULE);

export const timezone = z.string().refine(isTimeZone, "must be an IANA time zone, such as America/Sao_Paulo or UTC");

/** For values that are already known to be JSON, having just been parsed from it. */
export const jsonObject = z.record(z.string(), z.unknown()) as unknown as z.ZodType<JsonObject, JsonObject>;

export function durationMs(text: string): number {
  const [, amount, unit] = DURATION.exec(text) ?? [];
  return Math.round(Number(amount) * UNIT_MS[unit as keyof typeof UNIT_MS]);
}

/** A duration such as `30s`, of at most `max`, as milliseconds. */
export function duration(max: string) {
  const error = "must be a duration such as 500ms, 30s, 15m, 72h or 7d";
  return z
    .string({ error })
    .regex(DURATION, { error })
    .transform(durationMs)
    .refine((ms) => ms > 0 && ms <= durationMs(max), { error: `must be more than zero and at most ${max}` });
}

export function expression(names: readonly string[] = CALL_SCOPE) {
  return z
    .string()
    .max(MAX_EXPRESSION_CHARS, { abort: true })
    .superRefine((source, context) => {
      const message = expressionProblem(source, names);
      if (message) context.addIssue({ code: "custom", message });
    })
    .describe(`A CEL expression over ${names.join(", ")}.`);
}

/** Starts the name of a secret that is the operator's. No tenant's own can, and only a base may name one. */
export const OPERATOR_SECRET = "operator.";
export const secretName = z.string().refine((text) => NAME.test(text.replace(/^operator\./, "")), NAME_RULE);

export const secretValue = z.strictObject({ secret: secretName, prefix: z.string().optional() });
export type SecretValue = z.infer<typeof secretValue>;

/** A secret of the run's own user. */
const credentialValue = z.strictObject({ credential: name, prefix: z.string().optional() });
export type CredentialValue = z.infer<typeof credentialValue>;

export type Value = string | number | boolean | null | Json[] | SecretValue | CredentialValue | { expr: string };

/** A literal, a secret, a credential or an expression. An object can be given as an expression, so that a typo is never data. */
export function value(names: readonly string[] = CALL_SCOPE): z.ZodType<Value> {
  const list = z.array(z.unknown()) as z.ZodType<Json[]>;
  const computed = z.strictObject({ expr: expression(names) });
  return z.union([z.string(), z.number(), z.boolean(), z.null(), list, secretValue, credentialValue, computed], {
    error: "must be a literal, { secret, prefix? }, { credential, prefix? } or { expr }",
  });
}

/** The arguments of a call that the config asks for. */
export function callArguments(scope: string[]) {
  const argument = value(scope).refine((given) => !isSecret(given), "cannot be a secret; bind it in that tool");
  return z.record(z.string(), argument);
}

/** Such a call: a tool, and the arguments to call it with. */
export function relatedCall(scope: string[]) {
  return z.strictObject({ tool: name, input: callArguments(scope).default({}) });
}

export function isSecret(candidate: Value): candidate is SecretValue | CredentialValue {
  return isJsonObject(candidate) && ("secret" in candidate || "credential" in candidate);
}

export function isExpression(candidate: Value): candidate is { expr: string } {
  return isJsonObject(candidate) && "expr" in candidate;
}

/** Works out each value but the secrets, which are filled in only as a call is sent. Throws if one has no value. */
export function computeArguments(values: Record<string, Value>, scope: Scope): JsonObject {
  return Object.fromEntries(
    Object.entries(values).flatMap(([argument, given]) =>
      isSecret(given) ? [] : [[argument, isExpression(given) ? evaluate(given.expr, scope) : given]],
    ),
  );
}

function isTimeZone(timeZone: string): boolean {
  try {
    new Intl.DateTimeFormat("en", { timeZone });
    // Only some releases of Node take an offset, and a config must mean the same to all.
    return /^[a-z]/i.test(timeZone);
  } catch {
    return false;
  }
}
