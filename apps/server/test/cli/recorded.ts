import { Arreio } from "@arreio/client";
import { expect } from "vitest";

/** Every request that a tenant's models were sent rebuilds to its recorded hash. */
export async function expectAllToRebuild({ url, stdout }, tenant) {
  const admin = new Arreio({ url, key: new RegExp(`ak_${tenant}_\\w+`).exec(stdout)[0] });
  let steps = 0;
  for await (const { id } of admin.runs.list())
    steps += (await admin.runs.trace(id)).entries.filter(({ type }) => type === "step").length;
  expect(steps).toBeGreaterThan(0);
  expect(await admin.replay()).toMatchObject({ requests: steps, mismatches: [], nextCursor: null });
}
