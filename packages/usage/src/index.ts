import type { Capability } from "@arreio/runtime";

export const usage: Capability = {};
