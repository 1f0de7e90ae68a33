import type { Capability } from "@arreio/runtime";

export const mcp: Capability = {};
