import { parentPort } from "node:worker_threads";
import { Refused } from "../refused.ts";
import { type Statement, statementOf } from "./statement.ts";

export type Question = { query: string; limit: number };
export type Answer = { statement: Statement } | { refusal: string };

// Any other error ends the thread.
parentPort?.on("message", async ({ query, limit }: Question) => {
  const answer: Answer = await statementOf(query, limit).then(
    (statement) => ({ statement }),
    (error) => {
      if (error instanceof Refused) return { refusal: error.message };
      throw error;
    },
  );
  parentPort?.postMessage(answer);
});
