import type { Capability } from "@arreio/runtime";
import { routes } from "./routes.ts";
import { section } from "./section.ts";
import { searchTool } from "./tool.ts";
import { indexAll } from "./vectors/pgvector.ts";

export const knowledge: Capability = { sections: [section], routes, toolTypes: [searchTool], imported: indexAll };
