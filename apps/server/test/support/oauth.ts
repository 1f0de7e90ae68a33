import { hash, randomUUID } from "node:crypto";
import { expect, onTestFinished } from "vitest";
import { sendJson, serve } from "./mcp.ts";
import { call } from "./world.ts";

/**
 * An authorization server that guards `mcp`, and holds a client to all of OAuth 2.1: exact redirect URIs, PKCE, the
 * resource indicator, and codes and refresh tokens that are good once. A client's breach fails the test.
 */
export async function protect(mcp, { metadata = {}, resource = mcp.url } = {}) {
  const [codes, refreshTokens] = [new Map(), new Map()];
  const breaches = [];
  onTestFinished(() => expect(breaches).toEqual([]));

  const routes = {
    "GET /.well-known/oauth-authorization-server": () => [
      200,
      {
        issuer: auth.origin,
        authorization_endpoint: `${auth.origin}/authorize`,
        token_endpoint: `${auth.origin}/token`,
        registration_endpoint: `${auth.origin}/register`,
        response_types_supported: ["code"],
        code_challenge_methods_supported: ["S256"],
        token_endpoint_auth_methods_supported: ["client_secret_basic"],
        authorization_response_iss_parameter_supported: true,
        ...metadata,
      },
    ],
    "POST /register"({ body }) {
      const client = { ...JSON.parse(body), client_id: randomUUID(), client_secret: `secret-${randomUUID()}` };
      auth.clients.set(client.client_id, client);
      return [201, client];
    },
    "GET /authorize"({ query, headers }) {
      const asked = Object.fromEntries(query);
      expect(auth.clients.get(asked.client_id).redirect_uris).toContain(asked.redirect_uri);
      expect(asked).toMatchObject({ response_type: "code", code_challenge_method: "S256", resource });
      const person = headers["x-person"];
      const code = randomUUID();
      codes.set(code, { ...asked, person });
      const answer = { ...(person ? { code } : { error: "access_denied" }), state: asked.state, iss: auth.origin };
      return [302, {}, { location: `${asked.redirect_uri}?${new URLSearchParams(answer)}` }];
    },
    async "POST /token"({ body, headers }) {
      const form = Object.fromEntries(new URLSearchParams(body));
      const [id, secret] = atob(headers.authorization.replace("Basic ", "")).split(":");
      if (auth.clients.get(id)?.client_secret !== secret) return [401, { error: "invalid_client" }];
      expect(form.resource).toBe(resource);
      const refusal = await auth.beforeToken?.(form);
      if (refusal) return refusal;

      const [store, key] = form.code ? [codes, form.code] : [refreshTokens, form.refresh_token];
      const grant = store.get(key);
      if (!grant) return [400, { error: "invalid_grant" }];
      expect(grant, "a code or a refresh token is good once").not.toHaveProperty("spent");
      store.set(key, { ...grant, spent: true });
      expect(grant.client_id).toBe(id);
      if (form.code) {
        expect(hash("sha256", form.code_verifier, "base64url")).toBe(grant.code_challenge);
        expect(form.redirect_uri).toBe(grant.redirect_uri);
      }
      const tokens = { access_token: `access-${randomUUID()}`, refresh_token: `refresh-${randomUUID()}` };
      auth.accessTokens.set(tokens.access_token, grant);
      refreshTokens.set(tokens.refresh_token, grant);
      auth.issued.push({ by: form.grant_type, ...tokens });
      return [200, { ...tokens, token_type: "Bearer", expires_in: auth.lifetime, scope: grant.scope }];
    },
  };

  const server = await serve(async ({ method, url, headers }, response, body) => {
    const { pathname, searchParams: query } = new URL(url, auth.origin);
    try {
      sendJson(response, ...((await routes[`${method} ${pathname}`]?.({ query, headers, body })) ?? [404, {}]));
    } catch (error) {
      breaches.push(`${method} ${pathname}: ${error.message}`);
      sendJson(response, 400, { error: "invalid_request" });
    }
  });
  const auth = {
    ...server,
    clients: new Map(),
    accessTokens: new Map(),
    issued: [],
    lifetime: 3600,
    beforeToken: undefined,
    /** The scope that a request needs. Nothing, if it needs no token. */
    scopeFor: (_request) => "crm:read",
    refreshes: () => auth.issued.filter(({ by }) => by === "refresh_token").length,
    revokeAll() {
      auth.accessTokens.clear();
      refreshTokens.clear();
    },
  };

  mcp.guard = (request) => {
    const { path, headers, response } = request;
    if (path === "/about") return sendJson(response, 200, { resource, authorization_servers: [auth.origin] });
    const grant = auth.accessTokens.get(headers.authorization?.replace("Bearer ", ""));
    const scope = auth.scopeFor(request);
    request.person = grant?.person;
    if (!scope || grant?.scope.split(" ").includes(scope)) return false;
    const challenge = `Bearer ${grant ? 'error="insufficient_scope", ' : ""}resource_metadata="${mcp.origin}/about", scope="${scope}"`;
    return sendJson(response, grant ? 403 : 401, {}, { "www-authenticate": challenge });
  };
  return auth;
}

/** It keeps Arreio's cookie, and follows no redirect by itself. With no `person`, it refuses at the sign-in. */
export function browser(person?) {
  let cookie = "";
  async function open(url, method = "GET", headers = {}) {
    const response = await fetch(url, { method, redirect: "manual", headers: { cookie, ...headers } });
    cookie = response.headers.get("set-cookie")?.split(";")[0] ?? cookie;
    const { status } = response;
    return { status, headers: response.headers, text: await response.text(), next: response.headers.get("location") };
  }
  const signIn = async (url) => (await open(url, "GET", person ? { "x-person": person } : {})).next;
  async function toSignIn(link) {
    await open(link);
    return (await open(link, "POST")).next;
  }
  return { open, signIn, toSignIn, connect: async (link) => open(await signIn(await toSignIn(link))) };
}

/** A model that connects if that is all it can do, then makes `wanted`, and repeats the last result. */
export const connectThen = (wanted) => (request) => {
  const last = request.messages.at(-1);
  if (last.role === "tool" && !last.text.includes("The account is connected")) return { text: last.text };
  return request.tools.includes("crm") ? call("crm", {}) : wanted;
};
