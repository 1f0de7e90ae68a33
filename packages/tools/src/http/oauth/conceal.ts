import { mapStrings } from "@arreio/core";
import { REDACTED, redact, type ToolOutcome } from "@arreio/runtime";

/** A shorter spelling could turn up by chance. */
const MIN_SPELLING_CHARS = 8;
/** As for a URL in a URL in a page. */
const MAX_ESCAPE_LAYERS = 3;
const ESCAPE =
  /%([0-7][\da-f])|\\u00([0-7][\da-f])|&#x0*([0-7][\da-f]);|&#0*(\d{2,3});|\\([/"\\])|&(amp|lt|gt|quot);/gi;
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"' };

/**
 * Takes credentials out of an outcome. The runtime does that for the tenant's secrets, but knows nothing of tokens,
 * and these come back inside a quoted request, escaped or encoded together with what surrounds them.
 */
export function conceal(credentials: string[], outcome: ToolOutcome): ToolOutcome {
  const spellings = credentials.flatMap(spellingsOf).filter(({ length }) => length >= MIN_SPELLING_CHARS);
  const secrets = new Map(credentials.map((credential) => [credential, credential]));
  const clean = (text: string) => without(spellings, text, MAX_ESCAPE_LAYERS);
  if (outcome.type === "wait") return outcome;
  if (outcome.type === "lost") return { ...outcome, cause: clean(redact(secrets, outcome.cause)) };
  return { ...outcome, result: mapStrings(redact(secrets, outcome.result), clean) };
}

/** Text is left unescaped only where that brought a credential to light. */
function without(spellings: string[], text: string, layers: number): string {
  if (text.length < MIN_SPELLING_CHARS) return text;
  const rest = spellings.reduce((left, spelling) => left.replaceAll(spelling, REDACTED), text);
  const unescaped = layers > 0 ? rest.replace(ESCAPE, unescapeOne) : rest;
  if (unescaped === rest) return rest;
  const cleaned = without(spellings, unescaped, layers - 1);
  return cleaned === unescaped ? rest : cleaned;
}

function unescapeOne(match: string, ...[percent, json, html, decimal, quoted, entity]: (string | undefined)[]): string {
  const hex = percent ?? json ?? html;
  if (hex ?? decimal) return String.fromCharCode(hex ? Number.parseInt(hex, 16) : Number(decimal));
  return quoted ?? ENTITIES[`${entity}`] ?? match;
}

function spellingsOf(credential: string): string[] {
  const bytes = Buffer.from(credential);
  const hex = bytes.toString("hex");
  // Base64 writes three bytes at a time, so text has three spellings, by what comes before it.
  const groups = [0, 1, 2].map((skip) => bytes.subarray(skip, bytes.length - ((bytes.length - skip) % 3)));
  const base64 = groups.flatMap((group) => [group.toString("base64"), group.toString("base64url")]);
  return [credential, hex, hex.toUpperCase(), ...base64];
}
