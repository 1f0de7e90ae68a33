import type { Capability } from "@arreio/runtime";
import { agUi } from "./ag-ui/route.ts";
import { aiSdk } from "./ai-sdk/routes.ts";
import { mcp } from "./mcp/routes.ts";
import { noticesSection } from "./notices.ts";
import { openAi } from "./openai/routes.ts";

export const protocols: Capability = {
  sections: [noticesSection],
  protocolRoutes: [...aiSdk, agUi, ...openAi, ...mcp],
};
