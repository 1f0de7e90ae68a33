import type { Capability } from "@arreio/runtime";
import { pages } from "./oauth/pages.ts";
import { personalData, routes } from "./oauth/routes.ts";
import { mcpTool } from "./tool.ts";

export const mcp: Capability = { toolTypes: [mcpTool], routes, pages, personalData };
