import type { CallOptions, RequestOptions } from "./transport.ts";

export type ApplyOptions = CallOptions & { ifVersion?: number };

/** For a config or a base: an object, or its text in YAML or JSON. */
export function documentRequest(body: object | string, { ifVersion, signal }: ApplyOptions = {}): RequestOptions {
  const headers = {
    ...(typeof body === "string" && { "content-type": "application/yaml" }),
    ...(ifVersion !== undefined && { "if-match": `"${ifVersion}"` }),
  };
  return { body, headers, signal };
}
