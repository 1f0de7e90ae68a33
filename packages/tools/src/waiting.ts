import { duration } from "@arreio/core";
import type { BuiltIn, ToolOutcome } from "@arreio/runtime";

const LONGEST = "90d";
const longWait = duration(LONGEST);

function durationInput(meaning: string) {
  return { type: "string", description: `${meaning}, such as 30s, 15m, 2h or 7d. At most ${LONGEST}.` };
}

function wait(awaited: Extract<ToolOutcome, { type: "wait" }>["for"], field: string, howLong: unknown): ToolOutcome {
  const { data: timeoutMs, error } = longWait.safeParse(howLong);
  if (error) return { type: "error", result: `Invalid arguments: ${field} ${error.issues[0]?.message}.` };
  return { type: "wait", for: awaited, timeoutMs };
}

export const askUser: BuiltIn = {
  description: "Asks the user a question, and waits for their next message, which is the result.",
  effect: "read",
  contained: true,
  input: {
    type: "object",
    properties: {
      question: { type: "string", pattern: "\\S", description: "Shown to the user as it is." },
      timeout: durationInput("How long to wait (24h if left out)"),
    },
    required: ["question"],
  },
  run: async ({ input }) => wait({ kind: "user", question: `${input.question}` }, "timeout", input.timeout ?? "24h"),
};

export const sleep: BuiltIn = {
  description: "Waits for a time, and then goes on. The user can keep chatting meanwhile.",
  effect: "read",
  contained: true,
  input: { type: "object", properties: { duration: durationInput("How long to wait") }, required: ["duration"] },
  run: async ({ input }) => wait({ kind: "timer" }, "duration", input.duration),
};

export const waitForSignal: BuiltIn = {
  description: "Waits until another system reports something, such as a payment. The result is what it reported.",
  effect: "read",
  contained: true,
  input: {
    type: "object",
    properties: {
      name: { type: "string", minLength: 1, description: "What happens, such as invoice.paid." },
      key: { type: "string", minLength: 1, description: "What it happens to, such as the invoice's number." },
      timeout: durationInput("How long to wait (72h if left out)"),
    },
    required: ["name", "key"],
  },
  run: async ({ input }) =>
    wait({ kind: "signal", name: `${input.name}`, key: `${input.key}` }, "timeout", input.timeout ?? "72h"),
};
