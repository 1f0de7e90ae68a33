import type { Capability } from "@arreio/runtime";
import { personalData } from "./personal-data.ts";
import { codeType } from "./tool.ts";

export const sandbox: Capability = { toolTypes: [codeType], presets: { run_code: { type: "code" } }, personalData };
