import { duration, type JsonObject, toolBase, withToolDefaults } from "@arreio/core";
import { z } from "zod";
import { MAX_OUTPUT_KB, MAX_SECONDS, MEMORY_MB } from "./settings.ts";

const MAX_CODE_CHARS = 200_000;
const MAX_RESULTS = 20;
/** What a call gets beyond its code's own time: to wait its turn, start a machine and move its files. */
const OVERHEAD_MS = 180_000;

const FILES = `Files in the working directory last for the whole conversation; variables do not. The user's attachments \
are in attachments/. To give the user a file, write it in outputs/: the result then has its id, to pass on to them.`;

/** What each sandbox is to a model, and the limits of a tool that sets none. */
export const SANDBOXES = {
  quickjs: {
    manual: `Runs JavaScript, for exact arithmetic and for work on data and files. Gives back what console.log printed \
and the value of the last expression. Top-level await works. There is no network, import, timer, Buffer or Intl.
fs has Node's readFileSync(path, "utf8"), writeFileSync, appendFileSync, readdirSync, existsSync, statSync and rmSync. \
${FILES}
await tools.NAME(input) calls one of your tools that only read, and gives its whole result or throws. Use it to go \
through more data than you want to read. Object.keys(tools) lists them.`,
    arguments: {},
    limits: { time: 30_000, memoryMb: 128, outputKb: 64 },
  },
  vm: {
    manual: `Runs Python, or a shell script, on a Linux machine of this conversation's own. Gives back what it printed. \
There is no network, but pip install works if this server has a package repository. ${FILES}`,
    arguments: { language: { enum: ["python", "shell"], description: "python if left out." } },
    limits: { time: 120_000, memoryMb: 512, outputKb: 64 },
  },
};

const ARGUMENTS: JsonObject = {
  code: { type: "string", minLength: 1, maxLength: MAX_CODE_CHARS },
  results: {
    type: "array",
    items: { type: "string", maxLength: 20 },
    maxItems: MAX_RESULTS,
    description: "Ids of earlier results that were shortened. The whole of each is put in the file results/ID.",
  },
};

const limits = z.strictObject({
  time: duration(`${MAX_SECONDS / 60}m`)
    .describe("For the code, and the reads that it waits for.")
    .optional(),
  memoryMb: z.int().min(MEMORY_MB.min).max(MEMORY_MB.max).optional(),
  outputKb: z.int().min(1).max(MAX_OUTPUT_KB).describe("What is printed beyond this is dropped.").optional(),
});

export const codeTool = toolBase
  .pick({ allow: true, approval: true, check: true, resultTokens: true, untrusted: true, flag: true, show: true })
  .extend({
    type: z.literal("code"),
    sandbox: z.enum(["quickjs", "vm"]).default("quickjs"),
    description: toolBase.shape.description.describe("Goes ahead of the sandbox's own description.").optional(),
    costOfMistake: toolBase.shape.costOfMistake,
    limits: limits.default({}),
  })
  .transform((keys) => {
    const { manual, arguments: own, limits: usual } = SANDBOXES[keys.sandbox];
    const input: JsonObject = {
      type: "object",
      properties: { ...own, ...ARGUMENTS },
      required: ["code"],
      additionalProperties: false,
    };
    return withToolDefaults({
      ...keys,
      description: keys.description ? `${keys.description}\n${manual}` : manual,
      effect: "reversible" as const,
      idempotent: true,
      input,
      timeout: (keys.limits.time ?? usual.time) + OVERHEAD_MS,
    });
  });

export type CodeSpec = z.output<typeof codeTool>;

/** A call's arguments, which the gate has checked. */
export type CodeInput = { code: string; language?: "python" | "shell"; results?: string[] };

export type CodeResult = {
  error?: string;
  value?: JsonObject[string];
  output?: string;
  truncated?: true;
  /** Those that this call gave the user. */
  files?: { id: string; name: string; size: number }[];
  /** Files that did not get in or out, and why. */
  notes?: string[];
};
