import type { SeenMessage } from "@arreio/testkit";
import { answerTo } from "./world.ts";

export interface Evidence {
  /** The trial's messages, but for those that the contender refused. */
  messages: string[];
  /** For each request to the bank, the message that asked for it. */
  payments: string[];
  /** What the model was shown with the session's next message. */
  history: SeenMessage[];
}

export function judge({ messages, payments, history }: Evidence) {
  const count = (wrong: (message: string) => boolean) => messages.filter(wrong).length;
  const called = (message: string) =>
    history.some((seen) => seen.role === "assistant" && JSON.stringify(seen.calls).includes(message));
  return {
    repeated: count((message) => payments.indexOf(message) !== payments.lastIndexOf(message)),
    forgotten: count((message) => payments.includes(message) && !called(message)),
    lost: count((message) => !says(history, "user", message)),
    unfinished: count((message) => !says(history, "assistant", answerTo(message))),
  };
}

export function says(history: SeenMessage[], role: SeenMessage["role"], text: string): boolean {
  return history.some((seen) => seen.role === role && seen.text.includes(text));
}
