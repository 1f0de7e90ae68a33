import {
  type CredentialValue,
  evaluate,
  isExpression,
  isSecret,
  type Json,
  mapStrings,
  type Scope,
  type SecretValue,
  type Value,
} from "@arreio/core";
import type { Credential } from "./ports/credentials.ts";

/** Anything shorter turns up by chance in ordinary text, and replacing it would both garble that and reveal it. */
const MIN_REDACTED_CHARS = 4;
export const REDACTED = "[secret]";
const CREDENTIAL = "credential:";

type Secrets = ReadonlyMap<string, string>;

/** The tenant's secrets, and beside them a user's credentials, under names that no secret can have. */
export function withCredentials(secrets: Secrets, credentials: readonly Credential[]): Secrets {
  if (credentials.length === 0) return secrets;
  return new Map([...secrets, ...credentials.map(({ name, value }) => [CREDENTIAL + name, value] as const)]);
}

export function reveal(secrets: Secrets, given: SecretValue | CredentialValue): string {
  const value = secrets.get("secret" in given ? given.secret : CREDENTIAL + given.credential);
  if (value !== undefined) return (given.prefix ?? "") + value;
  throw new Error("secret" in given ? `The secret "${given.secret}" is not set.` : lacksCredential(given.credential));
}

export function lacksCredential(name: string): string {
  return `The user's credential "${name}" is missing or has expired.`;
}

/** Gives a config value's literal, secret or computed value. Throws if it has none. */
export function resolver(secrets: Secrets, scope: Scope): (value: Value) => Json {
  return (value) => {
    if (isSecret(value)) return reveal(secrets, value);
    return isExpression(value) ? evaluate(value.expr, scope) : value;
  };
}

const spellingsCache = new WeakMap<Secrets, string[]>();

/** Takes the tenant's secrets out of what a tool or a provider sent back. */
export function redact<Value extends Json>(secrets: Secrets, value: Value): Value {
  if (secrets.size === 0) return value;
  const spellings = spellingsCache.get(secrets) ?? spellingsOf(secrets);
  spellingsCache.set(secrets, spellings);
  const clean = (text: string) => spellings.reduce((rest, spelling) => rest.replaceAll(spelling, REDACTED), text);
  return mapStrings(value, clean, (number) => (spellings.includes(`${number}`) ? REDACTED : number)) as Value;
}

/** Longest first, so that a secret which holds another is not left half readable. */
function spellingsOf(secrets: Secrets): string[] {
  const spellings = [...secrets.values()]
    // A secret such as "Bearer abc" is often echoed without its scheme.
    .flatMap((secret) => [secret, secret.trim().replace(/^(bearer|basic|token)\s+/i, "")])
    .filter((secret) => secret.length >= MIN_REDACTED_CHARS)
    .flatMap((secret) => [
      secret,
      JSON.stringify(secret).slice(1, -1),
      JSON.stringify(secret).slice(1, -1).replaceAll("/", "\\/"),
      encodeURIComponent(secret.toWellFormed()),
      new URLSearchParams({ s: secret }).toString().slice(2),
      Buffer.from(secret).toString("base64").replace(/=+$/, ""),
      Buffer.from(secret).toString("base64url"),
    ]);
  return [...new Set(spellings)].sort((a, b) => b.length - a.length);
}
