import { expect, test } from "vitest";
import { json, setup } from "./setup.ts";

test("after a failure, finish begins no more trials, and rejects once those under way have ended", async () => {
  const trials = [1, 2, 3, 4].map((number) => json({ trial: { number } }));
  const { arreio, requests } = await setup(...trials, json({ trial: null }));
  const seen = [];
  const onTrial = ({ trial }) => {
    if (seen.push(trial.number) === 1) throw new Error("The disk is full.");
  };
  await expect(arreio.evals.finish("e", { concurrency: 2, onTrial })).rejects.toThrow("The disk is full.");
  expect([seen.toSorted(), requests.length]).toEqual([[1, 2], 2]);
});
