import { hash } from "node:crypto";
import { type Run, traceIdOf } from "@arreio/core";
import type { Moment, SessionRef } from "@arreio/runtime";
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, TraceFlags } from "@opentelemetry/api";
import { type InstrumentationScope, millisToHrTime } from "@opentelemetry/core";
import type { Resource } from "@opentelemetry/resources";
import { type ReadableSpan, SamplingDecision, TraceIdRatioBasedSampler } from "@opentelemetry/sdk-trace";
import type { OtlpSettings } from "../settings.ts";
import type { Sketch, Spans } from "./spans.ts";

type Source = { resource: Resource; scope: InstrumentationScope; sampling: OtlpSettings["sampling"] };
type Queue = { onEnd(span: ReadableSpan): void };

/**
 * Queues each span whole, when it ends. Its ids, and whether it is sampled, follow from the ids of its run and its
 * call. So no span is held open through a wait, and every process comes to the same trace without being told.
 */
export class Tracer {
  readonly #queue: Queue;
  readonly #source: Source;
  readonly #spans: Spans;
  readonly #sampler: TraceIdRatioBasedSampler;

  constructor(queue: Queue, source: Source, spans: Spans) {
    this.#queue = queue;
    this.#source = source;
    this.#spans = spans;
    this.#sampler = new TraceIdRatioBasedSampler(source.sampling.ratio);
  }

  committed(session: SessionRef, moments: Moment[]): void {
    for (const { event, run } of moments) {
      if (!run || !this.#isSampled(run)) continue;
      for (const sketch of this.#spans.endedBy(event, run, moments))
        this.#queue.onEnd(this.#finish(session, run, sketch, event.at));
    }
  }

  traceparentOf(run: Run, callId: string): string | undefined {
    // A page's read belongs to no run, and has no span.
    if (!run.start) return undefined;
    return `00-${traceIdOf(run)}-${spanIdOf(callId)}-${this.#isSampled(run) ? "01" : "00"}`;
  }

  #isSampled(run: Run): boolean {
    if (run.traceparent && this.#source.sampling.followsParent)
      return (Number.parseInt(run.traceparent.slice(-2), 16) & TraceFlags.SAMPLED) !== 0;
    return this.#sampler.shouldSample(ROOT_CONTEXT, traceIdOf(run)).decision === SamplingDecision.RECORD_AND_SAMPLED;
  }

  #finish(session: SessionRef, run: Run, sketch: Sketch, endedAt: number): ReadableSpan {
    const { id, parent, name, kind = SpanKind.INTERNAL, error, attributes, events = [] } = sketch;
    const trace = { traceId: traceIdOf(run), traceFlags: TraceFlags.SAMPLED };
    const context = { ...trace, spanId: spanIdOf(id) };
    const parentId = parent ? spanIdOf(parent) : run.traceparent?.split("-")[2];
    // Two processes' clocks may differ.
    const startedAt = Math.min(sketch.startedAt, endedAt);
    return {
      name,
      kind,
      spanContext: () => context,
      parentSpanContext: parentId ? { ...trace, spanId: parentId, isRemote: !parent } : undefined,
      startTime: millisToHrTime(startedAt),
      endTime: millisToHrTime(endedAt),
      duration: millisToHrTime(endedAt - startedAt),
      ended: true,
      // With no message, since an error's text can quote a user.
      status: { code: error ? SpanStatusCode.ERROR : SpanStatusCode.UNSET },
      attributes: defined({
        "arreio.tenant.id": session.tenant.id,
        "arreio.run.id": run.id,
        "gen_ai.conversation.id": session.id,
        "gen_ai.agent.name": run.agent,
        "error.type": error,
        ...attributes,
      }),
      events: events.map(({ type, at, facts }) => ({
        name: type,
        time: millisToHrTime(at),
        attributes: defined(facts),
      })),
      links: [],
      resource: this.#source.resource,
      instrumentationScope: this.#source.scope,
      droppedAttributesCount: 0,
      droppedEventsCount: 0,
      droppedLinksCount: 0,
    };
  }
}

function spanIdOf(id: string): string {
  return hash("sha256", id).slice(0, 16);
}

/** OTLP would carry an unset attribute as an empty one. */
function defined(attributes: Sketch["attributes"]): Sketch["attributes"] {
  const set: Sketch["attributes"] = {};
  for (const name in attributes) if (attributes[name] !== undefined) set[name] = attributes[name];
  return set;
}
