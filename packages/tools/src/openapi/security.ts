import type { Json, JsonObject } from "@arreio/core";
import { parseTemplate } from "../http/template.ts";
import { literal } from "./address.ts";
import { Names, snakeCase } from "./names.ts";
import { identity, type Operation } from "./operations.ts";
import { listOf, type Note, objectOf, quote, type Spec, textOf, Unsupported } from "./spec.ts";

const KEY = "((api|subscription)[-_]?key|(access|o?auth|api)[-_]?token)";
/** In a query, a longer name is as often data, such as the key of a shop that is being connected. */
const CREDENTIALS = { header: new RegExp(`(${KEY}|secret)$`, "i"), query: new RegExp(`^${KEY}$`, "i") };

/** One part of a request that proves who sends it. */
export interface Credential {
  in: "header" | "query" | "oauth";
  name: string;
  value: JsonObject;
  /** What each of its secrets must hold. */
  secrets: Record<string, string>;
  /** It works only until a token that someone pasted expires. */
  isMakeshift?: boolean;
}

/** Turns a spec's security schemes into references to secrets. */
export class Security {
  readonly #spec: Spec;
  readonly #owner: string;
  readonly #names = new Names();
  readonly #secrets = new Map<string, string>();

  /** Each secret's name starts with `owner`, so that two APIs do not both ask for `api_key`. */
  constructor(spec: Spec, owner: string) {
    this.#spec = spec;
    this.#owner = owner;
  }

  /** Of the ways that an operation offers, the first that a tool can keep up by itself. */
  credentials({ own }: Operation, parameters: JsonObject[], base: string, note: Note): Credential[] {
    const faults: Unsupported[] = [];
    const offered = listOf(own.security ?? this.#spec.root.security).map((way) => Object.entries(objectOf(way)));
    const ways = offered.flatMap((schemes) => {
      try {
        return [onePerPlace(schemes.map(([name, scopes]) => this.#credential(name, scopes, base)))];
      } catch (error) {
        if (!(error instanceof Unsupported)) throw error;
        faults.push(error);
        return [];
      }
    });
    if (faults[0] && ways.length === 0) throw faults[0];

    const proving = ways.filter(({ length }) => length > 0);
    const way = proving.find((one) => !one.some(({ isMakeshift }) => isMakeshift)) ?? proving[0] ?? [];
    if (way.some(({ isMakeshift }) => isMakeshift))
      note(
        "the API's OAuth has no client credentials flow, so its tools send a token from a secret, which is not renewed",
      );

    // Many specs describe their credential only as a parameter. Beside a scheme, an optional one is just another way in.
    const asked = parameters
      .filter((one) => isCredential(one) && (one.required === true || way.length === 0 || isAuthorization(one)))
      .map((one) => ({ where: one.in as "header" | "query", name: textOf(one.name) }))
      .filter(({ where, name }) => !way.some((one) => identityOf(one) === identity(where, name)));
    return [...way, ...asked.map(({ where, name }) => this.#whole(name.toLowerCase(), where, name))];
  }

  #credential(name: string, scopes: Json, base: string): Credential {
    const { securityDefinitions, components } = this.#spec.root;
    const schemes = objectOf(securityDefinitions ?? objectOf(components).securitySchemes);
    if (!Object.hasOwn(schemes, name)) throw new Unsupported(`its security scheme ${quote(name)} is not defined`);
    const scheme = this.#spec.follow(schemes[name]);
    const kind = textOf(scheme.type === "http" ? scheme.scheme : scheme.type).toLowerCase();
    const key = textOf(scheme.name);
    const authorization = (prefix: string, holds: string) =>
      this.#simple(name, "header", "authorization", holds, prefix);

    if (kind === "bearer") return authorization("Bearer ", "the bearer token");
    if (kind === "basic") return authorization("Basic ", "user:password, in Base64");
    if (kind === "apikey" && key && scheme.in === "cookie")
      return this.#simple(name, "header", "cookie", `the value of the cookie ${quote(key)}`, `${key}=`);
    if (kind === "apikey" && key && (scheme.in === "header" || scheme.in === "query"))
      return this.#whole(name, scheme.in, key);
    if (kind !== "oauth2" && kind !== "openidconnect")
      throw new Unsupported(`its security scheme ${quote(name)} is ${quote(kind)}, which a tool cannot do`);

    const flow = scheme.flow === "application" ? scheme : objectOf(objectOf(scheme.flows).clientCredentials);
    if (!flow.tokenUrl) return { ...authorization("Bearer ", "an access token"), isMakeshift: true };
    const [id, secret] = [this.#secret(name, "_client_id"), this.#secret(name, "_client_secret")];
    const wanted = listOf(scopes).map(textOf).filter(Boolean);
    const value = {
      tokenUrl: tokenUrl(textOf(flow.tokenUrl).trim(), base),
      clientId: { secret: id },
      clientSecret: { secret },
      ...(wanted.length > 0 && { scopes: wanted }),
    };
    const at = `, for ${quote(value.tokenUrl)}`;
    return {
      in: "oauth",
      name,
      value,
      secrets: { [id]: `the client's id${at}`, [secret]: `the client's secret${at}` },
    };
  }

  #whole(scheme: string, where: "header" | "query", name: string): Credential {
    return this.#simple(scheme, where, name, `the whole value of the ${where} parameter ${quote(name)}`);
  }

  #simple(scheme: string, where: Credential["in"], name: string, holds: string, prefix?: string): Credential {
    const secret = this.#secret(scheme);
    return { in: where, name, value: { secret, ...(prefix && { prefix }) }, secrets: { [secret]: holds } };
  }

  #secret(scheme: string, suffix = ""): string {
    const key = JSON.stringify([scheme, suffix]);
    const name = this.#secrets.get(key) ?? this.#names.take(`${this.#owner}_${snakeCase(scheme) || "key"}${suffix}`);
    this.#secrets.set(key, name);
    return name;
  }
}

/** The `identity` of the parameter that a credential fills in. */
export function identityOf(credential: Credential): string {
  return credential.in === "oauth" ? identity("header", "authorization") : identity(credential.in, credential.name);
}

/** Whether a parameter's name shows it to be the caller's credential, which is never the model's to fill in. */
export function isCredential(parameter: JsonObject): boolean {
  const { in: where, name } = parameter;
  return (
    isAuthorization(parameter) || ((where === "header" || where === "query") && CREDENTIALS[where].test(textOf(name)))
  );
}

function isAuthorization({ in: where, name }: JsonObject): boolean {
  return where === "header" && textOf(name).toLowerCase() === "authorization";
}

/** A spec that asks for two credentials in one place, as Google's do, can only mean either of them. */
function onePerPlace(all: Credential[]): Credential[] {
  const best = all.toSorted((a, b) => Number(a.isMakeshift ?? false) - Number(b.isMakeshift ?? false));
  return all.filter((one) => one === best.find((other) => identityOf(other) === identityOf(one)));
}

function tokenUrl(written: string, base: string): string {
  const url = literal(written);
  if (/^[a-z][a-z\d+.-]*:/i.test(url)) return url;
  if (url.startsWith("//")) return `https:${url}`;
  return url.startsWith("/") ? `${parseTemplate(base)?.base}${url}` : `${base}/${url}`;
}
