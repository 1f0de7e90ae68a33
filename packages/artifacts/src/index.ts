import type { Capability } from "@arreio/runtime";

export const artifacts: Capability = {};
