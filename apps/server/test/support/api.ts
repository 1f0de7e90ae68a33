/** Plain HTTP, so that tests see exactly what any client would. */
export function api(baseUrl, key, defaults = {}) {
  function open(method, path, body?, headers = {}, signal?) {
    const raw = typeof body === "string" || body instanceof Uint8Array;
    return fetch(baseUrl() + (path.startsWith("/v1") ? path : `/v1${path}`), {
      method,
      signal,
      body: raw || body === undefined ? body : JSON.stringify(body),
      headers: {
        ...(key && { authorization: `Bearer ${key}` }),
        ...(body !== undefined && { "content-type": "application/json" }),
        ...defaults,
        ...headers,
      },
    });
  }

  async function send(method, path, body?, headers?) {
    const response = await open(method, path, body, headers);
    const text = await response.text();
    const isJson = text && response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }

  /** For a request that must succeed. */
  const succeed = (method) => async (path, body?, headers?) => {
    const { status, text, body: answer } = await send(method, path, body, headers);
    if (status >= 300) throw new Error(`${method} ${path} answered ${status}: ${text}`);
    return answer;
  };

  /** Reads a stream into `events`, each with its `id`, as they come. */
  async function stream(path, body?, headers = {}) {
    const controller = new AbortController();
    const accept = { accept: "text/event-stream", ...headers };
    const response = await open(body ? "POST" : "GET", path, body, accept, controller.signal);
    if (response.status >= 300) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    const events = [];
    const done = readEvents(response, events).then(
      () => events,
      () => events,
    );
    return { response, events, done, runId: response.headers.get("arreio-run"), close: () => controller.abort() };
  }

  return {
    key,
    send,
    stream,
    get: succeed("GET"),
    post: succeed("POST"),
    put: succeed("PUT"),
    patch: succeed("PATCH"),
    delete: succeed("DELETE"),
    with: (headers) => api(baseUrl, key, { ...defaults, ...headers }),
    as: (user) => api(baseUrl, key, { ...defaults, "arreio-user": encodeURIComponent(user) }),
    using: (otherKey) => api(baseUrl, otherKey),
    at: (url) => api(() => url, key, defaults),
  };
}

async function readEvents(response, events) {
  let rest = "";
  for await (const chunk of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
    const frames = (rest + chunk).split("\n\n");
    rest = frames.pop();
    for (const frame of frames.filter((frame) => !frame.startsWith(":"))) {
      const [, id, type, data] = /^id: (.*)\nevent: (.*)\ndata: (.*)$/s.exec(frame);
      events.push({ id, ...JSON.parse(data), type });
    }
  }
}

/** The text on a client's screen for each finished step, built from deltas and resets alone. */
export function streamedTexts(events) {
  const texts = [];
  let text = "";
  for (const event of events) {
    if (event.type === "text.delta") text += event.text;
    if (event.type === "step.finished") texts.push(text);
    if (event.type === "step.finished" || event.type === "text.reset") text = "";
  }
  return texts;
}

export function typesOf(events) {
  return events.map(({ type }) => type).filter((type) => !type.endsWith(".delta"));
}
