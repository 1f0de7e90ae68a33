import { pageRoute } from "@arreio/runtime";
import { z } from "zod";

export const CONNECT_PATH = "/mcp/connect";
export const CALLBACK_PATH = "/mcp/callback";

const tag = "connections";
const link = { path: `${CONNECT_PATH}/:link`, params: z.object({ link: z.string() }) };
const text = z.string().optional();
const answer = z.object({ state: text, code: text, iss: text, error: text });
export type Answer = z.infer<typeof answer>;

/** It brings the SDK with it. */
const flow = () => import("./flow.ts");

export const pages = [
  pageRoute({
    ...link,
    tag,
    method: "GET",
    summary: "Show who is about to connect which account",
    handle: async (visit) => (await flow()).show(visit),
  }),
  pageRoute({
    ...link,
    tag,
    method: "POST",
    summary: "Go on to the authorization server, or decline",
    query: z.object({ decline: text }),
    handle: async (visit) => (await flow()).choose(visit),
  }),
  pageRoute({
    tag,
    method: "GET",
    path: CALLBACK_PATH,
    summary: "Take the authorization server's answer",
    description: "This is the redirect URI to give a client that you register yourself.",
    query: answer,
    handle: async (visit) => (await flow()).finish(visit),
  }),
];
