// Frames an artifact and relays its queries. This page's address is the credential, and the frame never learns it.
{
  const MAX_IN_FLIGHT = 50;

  const { frame: address = "", queries = "" } = document.currentScript?.dataset ?? {};
  const declared = new Set(queries.match(/\w+/g));
  const notice = /** @type {HTMLElement} */ (document.querySelector("[role=alert]"));
  const frame = document.createElement("iframe");
  let inFlight = 0;
  /** @type {unknown} The query whose failure the notice tells of. */
  let failed;

  /** @type {(text: string) => void} */
  const tell = (text) => void Object.assign(notice, { textContent: text, hidden: !text });
  /** @type {(code: string, message: string) => { type: string, code: string, message: string }} */
  const failure = (code, message) => ({ type: "arreio.error", code, message });
  /** @type {(value: unknown) => boolean} */
  const isValue = (value) => typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);

  /** @type {(name: string, params: object) => Promise<{ type: string, result?: unknown, message?: string }>} */
  const answer = async (name, params) => {
    if (!declared.has(name)) return failure("not_found", "There is no such query.");
    if (!params || Object.getPrototypeOf(params) !== Object.prototype || !Object.values(params).every(isValue))
      return failure("invalid_request", "params: must be an object of strings, numbers and booleans");
    if (inFlight >= MAX_IN_FLIGHT) return failure("rate_limited", "This page makes too many queries at once.");

    inFlight++;
    try {
      const response = await fetch(`${location.pathname}/queries/${name}`, {
        method: "POST",
        headers: { "content-type": "application/json" },
        body: JSON.stringify({ params }),
      });
      const body = await response.json();
      return response.ok ? { type: "arreio.result", result: body.result } : failure(body.code, body.detail);
    } catch {
      return failure("unavailable", "The server could not be reached.");
    } finally {
      inFlight--;
    }
  };

  addEventListener("message", async ({ source, origin, data }) => {
    if (!source || source !== frame.contentWindow || origin !== "null") return;
    if (data?.type !== "arreio.query" || !Number.isSafeInteger(data.id)) return;
    const reply = await answer(data.name, data.params);
    if (reply.message || failed === data.name) tell(reply.message ?? "");
    if (reply.message) failed = data.name;
    // An opaque origin cannot be named. The policy below keeps any other page out of the frame.
    frame.contentWindow?.postMessage({ ...reply, id: data.id }, "*");
  });

  document.addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
    if (effectiveDirective !== "frame-src") return;
    frame.remove();
    failed = undefined;
    tell("This page tried to go to another address, and was closed.");
  });

  // A frame's navigations answer to its parent's frame-src. The header allows this server, and this allows one path.
  const source = new URL(address, location.href);
  const policy = { httpEquiv: "Content-Security-Policy", content: `frame-src *:*${source.pathname}` };
  document.head.append(Object.assign(document.createElement("meta"), policy));

  frame.sandbox.add("allow-scripts");
  document.body.append(Object.assign(frame, { src: source.href, title: document.title }));
}
