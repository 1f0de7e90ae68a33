// A worker thread's entry. It takes one job at a time, and a fault of its own ends it.
import { parentPort } from "node:worker_threads";
import { Execution } from "./execution.ts";
import type { Order } from "./messages.ts";

let execution: Execution | undefined;

parentPort?.on("message", async (order: Order) => {
  if (order.type === "answer") return execution?.answer(order.id, order.reading);
  execution = new Execution(order, (report) => {
    if (report.type === "done") execution = undefined;
    parentPort?.postMessage(report);
  });
  return execution.start();
});
// The job's time starts from here.
parentPort?.postMessage("ready");
