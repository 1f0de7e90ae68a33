import type { Capability } from "@arreio/runtime";
import { sealed } from "./oauth/account.ts";
import { pages } from "./oauth/pages.ts";
import { personalData, routes } from "./oauth/routes.ts";
import { mcpTool } from "./tool.ts";

export const mcp: Capability = { toolTypes: [mcpTool], routes, pages, personalData, sealed };
