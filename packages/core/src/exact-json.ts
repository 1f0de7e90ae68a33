import { hasRoundedNumber, type Json, nestsTooDeep, parseJson } from "./json.ts";

const MAY_ROUND = /[\d.]{16}|\d[eE][+-]?\d{3}/;
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;
const MAX_NUMBER_CHARS = 64;

/** A number that a double would change, such as a 64-bit id, comes back as a string. Undefined if it is not JSON. */
export function parseExactJson(text: string): Json | undefined {
  try {
    const value: Json = JSON.parse(text);
    if (nestsTooDeep(value)) return undefined;
    if (!MAY_ROUND.test(text)) return value;
    return JSON.parse(text.replace(STRING_OR_NUMBER, (token) => (survives(token) ? token : `"${token}"`)));
  } catch {
    return undefined;
  }
}

/** The text stays as it is unless it is JSON that is safe to walk, and has no number too large to be exact. */
export function jsonOrText(text: string): Json {
  const value = parseJson(text);
  return value === undefined || nestsTooDeep(value) || hasRoundedNumber(value) ? text : value;
}

function survives(token: string): boolean {
  if (token.startsWith('"')) return true;
  if (token.length > MAX_NUMBER_CHARS) return false;
  const number = Number(token);
  return /[.eE]/.test(token) ? significant(`${number}`) === significant(token) : Number.isSafeInteger(number);
}

function significant(number: string): string {
  return number.replace(/[eE].*|[-.]/g, "").replace(/^0+|0+$/g, "");
}
