import type { Adapter } from "../adapter.ts";
import { messagesReader } from "./reader.ts";
import { messagesRequest } from "./request.ts";

export const anthropic: Adapter = {
  defaultBaseUrl: "https://api.anthropic.com",
  headers: { "anthropic-version": "2026-10-21" },
  path: "/v1/messages",
  body: messagesRequest,
  reader: messagesReader,
  refusedReplay: /signature|thinking|bound to a different conversation/i,
};
