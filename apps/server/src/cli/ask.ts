import { createInterface } from "node:readline/promises";

/** Asks at a terminal, on standard error. Closing the input is an empty answer. */
export async function ask(question: string): Promise<string> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await terminal.question(question).catch(() => "");
  terminal.close();
  return answer.trim();
}
