export * from "./settings.ts";
export * from "./telemetry.ts";
