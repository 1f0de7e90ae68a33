import { wholeNumber } from "@arreio/runtime";
import { z } from "zod";
import { vmSettings } from "./vm/settings.ts";
import { MB } from "./workspace.ts";

/** The least that QuickJS starts in, and the most that it can address. */
export const MEMORY_MB = { min: 16, max: 2048 };
export const MAX_SECONDS = 1800;
export const MAX_OUTPUT_KB = 4096;
/** A workspace is read whole for each call, and travels to the database as text. */
const MAX_WORKSPACE_MB = 256;

/** The operator's ceilings, which no tenant's config can raise. */
const common = z
  .object({
    ARREIO_CODE_MAX_SECONDS: wholeNumber(1, MAX_SECONDS).default(300),
    ARREIO_CODE_MAX_MEMORY_MB: wholeNumber(MEMORY_MB.min, MEMORY_MB.max).default(512),
    ARREIO_CODE_MAX_OUTPUT_KB: wholeNumber(1, MAX_OUTPUT_KB).default(1024),
    ARREIO_CODE_WORKSPACE_MB: wholeNumber(1, MAX_WORKSPACE_MB).default(32),
    ARREIO_CODE_WORKERS: wholeNumber(1, 256).default(4),
  })
  .transform((set) => ({
    ceilings: {
      time: set.ARREIO_CODE_MAX_SECONDS * 1000,
      memoryMb: set.ARREIO_CODE_MAX_MEMORY_MB,
      outputKb: set.ARREIO_CODE_MAX_OUTPUT_KB,
    },
    workspaceBytes: set.ARREIO_CODE_WORKSPACE_MB * MB,
    workers: set.ARREIO_CODE_WORKERS,
  }));

export const codeSettings = common.and(vmSettings.transform((vm) => ({ vm })));

export type CodeSettings = z.output<typeof codeSettings>;
