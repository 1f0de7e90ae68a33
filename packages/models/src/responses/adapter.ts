import type { Adapter } from "../adapter.ts";
import { responsesReader } from "./reader.ts";
import { responsesRequest } from "./request.ts";

export const responses: Adapter = {
  defaultBaseUrl: "https://api.openai.com/v1",
  path: "/responses",
  body: responsesRequest,
  reader: responsesReader,
  refusedReplay: /encrypted.content|\bitem\b/i,
};
