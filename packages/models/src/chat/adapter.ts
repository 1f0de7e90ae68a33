import type { Adapter } from "../adapter.ts";
import { chatReader } from "./reader.ts";
import { supplyReasoning } from "./reasoning.ts";
import { chatRequest } from "./request.ts";

export const chat: Adapter = {
  defaultBaseUrl: "https://api.openai.com/v1",
  path: "/chat/completions",
  body: chatRequest,
  reader: chatReader,
  refusedReplay: /reasoning(?!.effort)|signature|thinking|encrypted.content/i,
  supplyReplay: supplyReasoning,
};
