import type { JsonObject } from "../json.ts";

/** A variable that stands for a base address, and so is followed by nothing, a path or a query. */
const VARIABLE = /^\{vars\.([^{}\s]+)\}(?=$|[/?])/;
const STAND_IN = "https://example.com";

export const HEADER_NAME = /^[\w!#$%&'*+.^`|~-]+$/;

export function urlProblem(template: string): string | undefined {
  const text = template.replace(VARIABLE, STAND_IN);
  if (/[{}]/.test(text)) return "can have a variable only at its start, as in {vars.backend}/hooks";
  return addressProblem(text);
}

/** Returns what is wrong instead, if the tenant's variables make no address. It quotes no value. */
export function resolveUrl(template: string, vars: JsonObject): URL | string {
  const [placeholder, name] = VARIABLE.exec(template) ?? [];
  if (placeholder === undefined || name === undefined) return new URL(template);

  const base = Object.hasOwn(vars, name) ? vars[name] : undefined;
  if (base === undefined) return `The tenant's variable "${name}" is not set.`;
  const rest = template.slice(placeholder.length);
  if (typeof base !== "string" || addressProblem(base) || (rest && base.includes("?"))) {
    return `The tenant's variable "${name}" must be an http or https address${rest && " with no query"}.`;
  }
  return new URL((rest.startsWith("/") ? base.replace(/\/$/, "") : base) + rest);
}

function addressProblem(text: string): string | undefined {
  const url = /^https?:\/\/[^\s\\#/][^\s\\#]*$/i.test(text) && URL.parse(text);
  if (!url) return "must be an http or https URL, with no spaces and no #";
  return url.username || url.password ? "cannot hold a user name or password" : undefined;
}
