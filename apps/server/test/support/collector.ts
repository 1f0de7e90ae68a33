import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { until } from "@arreio/testkit";
import protobuf from "protobufjs";

/** The fields of OTLP that the tests read, under the protocol's numbers. This shares no code with the exporter. */
const { root } = protobuf.parse(`
  syntax = "proto3";
  message Value {
    oneof value { string text = 1; bool flag = 2; int64 whole = 3; double real = 4; Values list = 5; }
  }
  message Values { repeated Value values = 1; }
  message Pair { string key = 1; Value value = 2; }
  message Resource { repeated Pair attributes = 1; }

  message Traces { repeated ResourceSpans resources = 1; }
  message ResourceSpans { Resource resource = 1; repeated ScopeSpans scopes = 2; }
  message ScopeSpans { repeated Span items = 2; }
  message Span {
    bytes trace = 1; bytes id = 2; bytes parent = 4; string name = 5; int32 kind = 6; fixed64 start = 7; fixed64 end = 8;
    repeated Pair attributes = 9; repeated Event events = 11; Status status = 15;
  }
  message Event { fixed64 time = 1; string name = 2; repeated Pair attributes = 3; }
  message Status { int32 code = 3; }

  message Metrics { repeated ResourceMetrics resources = 1; }
  message ResourceMetrics { Resource resource = 1; repeated ScopeMetrics scopes = 2; }
  message ScopeMetrics { repeated Metric items = 2; }
  message Metric { string name = 1; string unit = 3; Histogram histogram = 9; }
  message Histogram { repeated Point points = 1; }
  message Point { fixed64 count = 4; double sum = 5; repeated double bounds = 7; repeated Pair attributes = 9; }
`);
const STATUS_ERROR = 2;

const plain = ({ text, flag, whole, real, list }) => list?.values.map(plain) ?? text ?? flag ?? whole ?? real;
const recordOf = (pairs) => Object.fromEntries(pairs.map(({ key, value }) => [key, plain(value)]));
const millis = (nanos) => Math.round(nanos / 1e6);

function decode(name, bytes) {
  const type = root.lookupType(name);
  return type
    .toObject(type.decode(bytes), { longs: Number, arrays: true })
    .resources.flatMap(({ resource, scopes }) =>
      scopes.flatMap(({ items }) => items.map((item) => ({ ...item, resource: recordOf(resource.attributes) }))),
    );
}

function spanOf({ trace, id, parent, start, end, attributes, events, status, ...rest }) {
  return {
    ...rest,
    trace: trace.toString("hex"),
    id: id.toString("hex"),
    parent: parent?.toString("hex"),
    start: millis(start),
    end: millis(end),
    failed: status?.code === STATUS_ERROR,
    attributes: recordOf(attributes),
    events: events.map(({ name, time, attributes }) => ({ name, at: millis(time), ...recordOf(attributes) })),
  };
}

/** An OTLP/HTTP receiver on loopback. While `hangs`, it reads requests and answers none. */
export async function startCollector() {
  const server = createServer(async (request, response) => {
    const bytes = await buffer(request);
    collector.requests.push({ path: request.url, headers: request.headers, text: bytes.toString() });
    if (collector.hangs) return;
    if (request.headers["content-type"] !== "application/x-protobuf") return response.writeHead(415).end();
    if (request.url === "/v1/traces") collector.spans.push(...decode("Traces", bytes).map(spanOf));
    else if (request.url === "/v1/metrics") collector.metrics = decode("Metrics", bytes);
    else response.statusCode = 404;
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const collector = {
    url: `http://127.0.0.1:${server.address().port}`,
    hangs: false,
    requests: [],
    spans: [],
    metrics: [],
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
    /** Every span of a run's trace, once the run's own has come. */
    async traceOf(runId) {
      const isOwn = ({ name, attributes }) => name.startsWith("invoke_") && attributes["arreio.run.id"] === runId;
      const { trace } = await until(() => collector.spans.find(isOwn));
      return collector.spans.filter((span) => span.trace === trace);
    },
    points: (name) =>
      collector.metrics
        .filter((metric) => metric.name === name)
        .flatMap(({ unit, histogram }) =>
          histogram.points.map((point) => ({ ...point, unit, attributes: recordOf(point.attributes) })),
        ),
  };
  return collector;
}

/** The names of the spans below `parent`, in the order that they ended, and indented by depth. */
export function outline(spans, parent?) {
  return spans
    .filter((span) => span.parent === parent)
    .flatMap(({ id, name }) => [name, ...outline(spans, id).map((line) => `  ${line}`)]);
}
