import type { Capability } from "@arreio/runtime";

export const telemetry: Capability = {};
