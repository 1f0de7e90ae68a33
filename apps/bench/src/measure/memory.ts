import { readFileSync } from "node:fs";
import { until } from "@arreio/testkit";
import { built } from "../lab.ts";
import type { Service } from "../services/index.ts";

/** Node's flags for a server whose memory will be read. */
export const COLLECTOR_FLAGS = ["--import", built("collector.js")];

/** After a full garbage collection, in MB. */
export async function readMemory(server: Service): Promise<{ rss: number; heap: number }> {
  const latest = () => server.output.match(/(?<=^memory ).*(?=\n)/gm)?.at(-1);
  const before = latest();
  process.kill(server.pid, "SIGUSR2");
  const { rss, heapUsed } = JSON.parse(await until(() => latest() !== before && latest()));
  return { rss: rss / 1e6, heap: heapUsed / 1e6 };
}

/** As it stands, with no collection asked for. */
export function residentMb(pid: number): number {
  return (Number(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) * 1024) / 1e6;
}
