import { ASK_USER, ESCALATE, HARNESS_TOOLS, READ_RESULT, SEARCH_TOOLS } from "@arreio/core";
import type { Capability } from "@arreio/runtime";
import { readResult, searchTools } from "./context.ts";
import { escalate } from "./escalate.ts";
import { httpTool } from "./http/tool.ts";
import { askUser, sleep, waitForSignal } from "./waiting.ts";

export const tools: Capability = {
  toolTypes: [httpTool, ...Object.entries(HARNESS_TOOLS).map(([type, schema]) => ({ type, schema }))],
  builtIns: {
    [ESCALATE]: escalate,
    [ASK_USER]: askUser,
    sleep,
    wait_for_signal: waitForSignal,
    [READ_RESULT]: readResult,
    [SEARCH_TOOLS]: searchTools,
  },
};
