import { expect, test } from "vitest";
import { figuresOf, latencyBucket } from "../src/counts.ts";

test("a latency is rounded up, by at most a tenth", () => {
  const latencies = Array.from({ length: 200_000 }, (_, ms) => ms);
  expect(latencies.filter((ms) => latencyBucket(ms) < ms || latencyBucket(ms) > ms * 1.1)).toEqual([]);
  const round = [250, 500, 1500, 2000, 3000, 5000, 10_000, 30_000, 60_000];
  expect(round.map(latencyBucket)).toEqual([260, ...round.slice(1)]);
});

test("percentiles are by nearest rank", () => {
  const counts = { "ms:1000": 45, "ms:90": 50, "ms:2000": 4, "ms:30000": 1 };
  expect(figuresOf(counts).latencyMs).toEqual({ p50: 90, p95: 1000, p99: 2000 });
  expect(figuresOf({ ...counts, "ms:30000": 2 }).latencyMs).toEqual({ p50: 1000, p95: 2000, p99: 30_000 });
});
