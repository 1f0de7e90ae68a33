import type { Capability } from "@arreio/runtime";

export const sandbox: Capability = {};
