import type { BuiltIn } from "@arreio/runtime";

export const escalate: BuiltIn = {
  description:
    "Hands this conversation to a person, and ends your turn. Use it when the user asks for a person, or when you " +
    "cannot or should not settle the matter yourself.",
  effect: "read",
  contained: true,
  input: {
    type: "object",
    properties: { reason: { type: "string", description: "What the person who takes over needs to know." } },
    required: ["reason"],
  },
  run: async () => ({ type: "ok", result: "The conversation was escalated.", stop: "escalated" }),
};
