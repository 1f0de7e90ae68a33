import { pageRoute } from "@arreio/runtime";
import { z } from "zod";
import { answer, CALLBACK_PATH, CONNECT_PATH } from "./addresses.ts";

const tag = "connections";
const link = { path: `${CONNECT_PATH}/:link`, params: z.object({ link: z.string() }) };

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
    query: z.object({ decline: z.string().optional() }),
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
