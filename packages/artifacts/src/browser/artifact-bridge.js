// Runs in the frame, ahead of the artifact's own scripts. They could go around it, so the host and the server check again.
{
  /** @type {Map<unknown, string[]>} The names of each query's parameters. */
  const declared = new Map(Object.entries(JSON.parse(document.currentScript?.dataset.queries ?? "{}")));
  /** @type {Map<unknown, { resolve(result: unknown): void, reject(error: Error): void }>} */
  const pending = new Map();
  const host = parent;
  // Not from zero, so that a reloaded page takes no answer that was meant for the last one.
  let lastId = Math.floor(Math.random() * 2 ** 48);

  /** @type {(code: string, message: string) => Error} */
  const failure = (code, message) => Object.assign(new Error(message), { code });
  /** @type {(value: unknown) => boolean} */
  const isValue = (value) => typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);

  addEventListener("message", ({ source, data }) => {
    const asker = source === host && pending.get(data?.id);
    if (!asker) return;
    if (data.type === "arreio.result") asker.resolve(data.result);
    else if (data.type === "arreio.error") asker.reject(failure(`${data.code}`, `${data.message}`));
    else return;
    pending.delete(data.id);
  });

  /** @type {(name: string, given?: Record<string, unknown>) => Promise<unknown>} */
  const query = async (name, given) => {
    const names = declared.get(name);
    if (!names) throw failure("not_found", `There is no query named ${name}.`);
    const params = Object.entries(given ?? {}).filter(([, value]) => value !== undefined);
    for (const [key, value] of params) {
      if (!names.includes(key)) throw failure("invalid_request", `params.${key}: is not a parameter of this query`);
      if (!isValue(value)) throw failure("invalid_request", `params.${key}: must be a string, a number or a boolean`);
    }
    if (host === window) throw failure("no_host", "This page runs queries only in its host's frame.");

    const id = ++lastId;
    return new Promise((resolve, reject) => {
      pending.set(id, { resolve, reject });
      // Only the origins in frame-ancestors can be the parent.
      host.postMessage({ type: "arreio.query", id, name, params: Object.fromEntries(params) }, "*");
    });
  };

  Object.assign(window, { arreio: Object.freeze({ query }) });
}
