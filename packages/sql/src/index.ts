import type { Capability } from "@arreio/runtime";

export const sql: Capability = {};
