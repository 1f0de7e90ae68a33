import { ALERT_KINDS, CALL_STATUSES, type Event, RUN_KINDS, type Run, STOP_REASONS, type Usage } from "@arreio/core";
import { Counter, Gauge, Histogram, Registry } from "prom-client";
import { callOf, SECONDS_BUCKETS, secondsBetween } from "./measures.ts";

/** What this process has in hand at this moment. */
export interface Load {
  /** How many sessions it drives. */
  driven(): number;
  /** How many requests and jobs wait for it to have time. */
  held(): number;
}

/**
 * What this process has done, for Prometheus. Every label's values are listed in the source. None is a name that a
 * tenant or a model chose, so a thousand tenants make no more series than one.
 */
export class Metrics {
  readonly #registry = new Registry();
  readonly contentType = this.#registry.contentType;

  readonly #runs = this.#counter("arreio_runs_total", "Runs that ended.", "kind", "stop_reason");
  readonly #steps = this.#counter("arreio_steps_total", "Attempts at a step, by how they ended.", "outcome");
  readonly #calls = this.#counter("arreio_calls_total", "Calls that ended.", "status");
  readonly #tokens = this.#counter("arreio_tokens_total", "Tokens. Input includes cache reads and writes.", "type");
  readonly #cost = this.#counter("arreio_cost_usd_total", "What models with a known price have cost.");
  readonly #recoveries = this.#counter("arreio_recoveries_total", "Rungs of the recovery ladder that fired.", "rung");
  readonly #resumes = this.#counter("arreio_resumes_total", "Runs that were taken up again.", "cause");
  readonly #alerts = this.#counter("arreio_alerts_total", "Security alerts.", "kind");
  readonly #requests = this.#counter("arreio_http_requests_total", "Requests answered.", "method", "route", "status");

  readonly #runSeconds = this.#histogram("arreio_run_duration_seconds", "A run's time at work, without waits.", "kind");
  readonly #stepSeconds = this.#histogram("arreio_step_duration_seconds", "An attempt at a step.");
  readonly #callSeconds = this.#histogram("arreio_call_duration_seconds", "A call's last attempt, unless it waited.");
  readonly #requestSeconds = this.#histogram(
    "arreio_http_request_duration_seconds",
    "From a request to the end of its answer, which may be a stream.",
    "method",
    "route",
  );

  constructor({ driven, held }: Load) {
    // A rate misses the first of a series that did not start at zero, and these are the ones to alert on.
    for (const kind of RUN_KINDS) for (const stop_reason of STOP_REASONS) this.#runs.inc({ kind, stop_reason }, 0);
    for (const status of CALL_STATUSES) this.#calls.inc({ status }, 0);
    for (const kind of ALERT_KINDS) this.#alerts.inc({ kind }, 0);

    // The library's own set keeps a timer and an observer of garbage collection running, which nothing can stop.
    this.#read(Gauge, "arreio_sessions_driven", "Sessions that this process drives now.", driven);
    this.#read(Gauge, "arreio_requests_held", "Requests and jobs that wait for this process to have time.", held);
    this.#read(Gauge, "process_start_time_seconds", "When the process began.", () => performance.timeOrigin / 1_000);
    this.#read(Gauge, "process_resident_memory_bytes", "Resident memory.", () => process.memoryUsage.rss());
    this.#read(Gauge, "nodejs_heap_size_used_bytes", "Heap in use.", () => process.memoryUsage().heapUsed);
    this.#read(Counter, "process_cpu_seconds_total", "User and system CPU time.", () => {
      const { user, system } = process.cpuUsage();
      return (user + system) / 1_000_000;
    });
    this.#read(
      Counter,
      "nodejs_eventloop_active_seconds_total",
      "Time that the event loop was not idle.",
      () => performance.eventLoopUtilization().active / 1_000,
    );
  }

  text(): Promise<string> {
    return this.#registry.metrics();
  }

  /** `run` is as it stood just before the event. */
  note(event: Event, run: Run): void {
    if ("usage" in event && event.usage) this.#noteUsage(event.usage);
    if ("costUsd" in event && event.costUsd) this.#cost.inc(event.costUsd);
    switch (event.type) {
      case "run.ended":
        this.#runs.inc({ kind: run.kind, stop_reason: event.stopReason });
        if (run.start) this.#runSeconds.observe({ kind: run.kind }, run.spentMs / 1_000);
        break;
      case "step.finished":
      case "step.failed":
        this.#steps.inc({ outcome: event.type === "step.failed" ? "failed" : event.finish });
        if (run.openStep) this.#stepSeconds.observe(secondsBetween(run.openStep.at, event.at));
        break;
      case "call.finished": {
        this.#calls.inc({ status: event.status });
        const call = callOf(run, event.callId);
        if (call?.started && !call.wait) this.#callSeconds.observe(secondsBetween(call.started.at, event.at));
        break;
      }
      case "call.refused":
      case "call.nested":
        this.#calls.inc({ status: event.status });
        break;
      case "recovery.attempted":
        this.#recoveries.inc({ rung: event.rung });
        break;
      case "run.resumed":
        this.#resumes.inc({ cause: event.cause });
        break;
      case "alert.raised":
        this.#alerts.inc({ kind: event.kind });
    }
  }

  /** `route` is the router's pattern, and nothing if none matched. */
  noteRequest(method: string, route: string | undefined, status: number, ms: number): void {
    const labels = route ? { method, route } : { method: "other", route: "other" };
    this.#requests.inc({ ...labels, status });
    this.#requestSeconds.observe(labels, ms / 1_000);
  }

  #noteUsage({ inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens }: Usage): void {
    this.#tokens.inc({ type: "input" }, inputTokens);
    this.#tokens.inc({ type: "output" }, outputTokens);
    this.#tokens.inc({ type: "cache_read" }, cacheReadTokens);
    this.#tokens.inc({ type: "cache_write" }, cacheWriteTokens);
  }

  #counter<Label extends string>(name: string, help: string, ...labelNames: Label[]): Counter<Label> {
    return new Counter({ name, help, labelNames, registers: [this.#registry] });
  }

  #histogram<Label extends string>(name: string, help: string, ...labelNames: Label[]): Histogram<Label> {
    return new Histogram({ name, help, labelNames, buckets: SECONDS_BUCKETS, registers: [this.#registry] });
  }

  /** One whose value is asked for at each scrape. */
  #read(Metric: typeof Counter | typeof Gauge, name: string, help: string, value: () => number): void {
    const collect = () => {
      metric.reset();
      metric.inc(value());
    };
    const metric: Pick<Counter, "reset" | "inc"> = new Metric({ name, help, collect, registers: [this.#registry] });
  }
}
