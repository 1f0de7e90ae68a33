/**
 * The engine's one way out. Only JSON and bytes cross it, since its own strings end at a NUL. The answer is bytes, or
 * the JSON of `{ value }` or `{ error }`.
 */
type Bridge = (request: string, bytes?: ArrayBufferLike) => string | ArrayBuffer;

type Options = string | { encoding?: string } | undefined;
type Settle = (reading: { status: string; result: unknown }) => void;

/**
 * Sets up the code's globals. This runs inside QuickJS, from its own source text, so it can use nothing around it. The
 * code can tamper with all of it, and so no limit is kept here.
 */
export function guest(bridge: Bridge) {
  const MAX_DEPTH = 500;
  const { parse, stringify } = JSON;
  const waiting = new Map<number, Settle>();

  function host(name: string, args: unknown[], bytes?: ArrayBufferLike) {
    const answer = bridge(stringify([name, ...args]), bytes);
    if (typeof answer !== "string") return answer;
    const { value, error } = parse(answer);
    if (error === undefined) return value;
    throw Object.assign(new Error(error), { code: /^E[A-Z]+(?=:)/.exec(error)?.[0] });
  }

  function toJson(root: unknown): string | undefined {
    const holders: unknown[] = [];
    return stringify(root, function (_, value) {
      // The engine looks for a cycle at each level, which in a very deep value takes minutes.
      while (holders.length > 0 && holders[holders.length - 1] !== this) holders.pop();
      if (holders.length === MAX_DEPTH) throw new RangeError(`A value can be at most ${MAX_DEPTH} levels deep`);
      const plain = toPlain(value);
      if (typeof plain === "object") holders.push(plain);
      return plain;
    });
  }

  /** Keeps what JSON would drop, refuse or turn into null. */
  function toPlain(value: unknown): unknown {
    if (typeof value === "bigint" || (typeof value === "number" && !Number.isFinite(value))) return `${value}`;
    if (value instanceof Error || value instanceof RegExp) return `${value}`;
    if (value instanceof Promise) return "[a Promise: await it]";
    if (value instanceof Map) return Object.fromEntries(value);
    return value instanceof Set || value instanceof Uint8Array ? [...value] : value;
  }

  function show(value: unknown): string {
    if (typeof value !== "object" || value instanceof Error) return String(value);
    try {
      return `${toJson(value)}`;
    } catch (error) {
      return `[${error}]`;
    }
  }

  const encodingOf = (options: Options) => (typeof options === "string" ? options : options?.encoding);

  class Bytes extends Uint8Array {
    override toString(encoding = "utf8"): string {
      return host("decode", [encoding], new Uint8Array(this).buffer);
    }
  }

  const writer = (name: string) => (path: string, data: unknown, options: Options) => {
    if (typeof data === "string") return void host(name, [path, data, encodingOf(options) ?? "utf8"]);
    if (data instanceof Uint8Array || data instanceof ArrayBuffer)
      return void host(name, [path], new Uint8Array(data as Uint8Array).buffer);
    throw new TypeError("A file's content must be a string or a Uint8Array");
  };
  const operations = {
    readFile(path: string, options: Options) {
      const encoding = encodingOf(options);
      return encoding ? host("readText", [path, encoding]) : new Bytes(host("read", [path]));
    },
    writeFile: writer("write"),
    appendFile: writer("append"),
    readdir: (path = ".") => host("list", [path]),
    exists: (path: string) => host("stat", [path]) !== null,
    stat(path: string) {
      const { size, isFile } = host("stat", [path]) ?? host("read", [path]);
      return { size, isFile: () => isFile, isDirectory: () => !isFile };
    },
    mkdir() {},
    rm: (path: string) => void host("remove", [path]),
    unlink: (path: string) => void host("remove", [path]),
  };
  const each = Object.entries(operations) as [string, (...args: unknown[]) => unknown][];
  const promises = Object.fromEntries(each.map(([name, run]) => [name, async (...args: unknown[]) => run(...args)]));
  const fs = { ...Object.fromEntries(each.map(([name, run]) => [`${name}Sync`, run])), ...promises, promises };

  const caller =
    (tool: string) =>
    (input: unknown = {}) => {
      // Made here, so that it has the line of the call.
      const failure = new Error();
      return new Promise((resolve, reject) => {
        waiting.set(host("call", [tool, input]), ({ status, result }) => {
          if (status === "ok") return resolve(result);
          reject(Object.assign(failure, { message: `tools.${tool}: ${show(result)}`, status, result }));
        });
      });
    };
  const offered = Object.fromEntries((host("tools", []) as string[]).map((tool) => [tool, caller(tool)]));
  // Any other name is the gate's to refuse, and to record.
  const tools = new Proxy(offered, {
    get: (known, name) =>
      name in known || typeof name === "symbol" || name === "then" || name === "toJSON"
        ? Reflect.get(known, name)
        : caller(name),
  });

  const print = (...values: unknown[]) => void host("print", [`${values.map(show).join(" ")}\n`]);
  Object.assign(globalThis, {
    console: Object.fromEntries(["log", "info", "warn", "error", "debug", "dir", "table"].map((name) => [name, print])),
    fs,
    tools,
    require(name: string) {
      if (/^(node:)?fs$/.test(name)) return fs;
      if (/^(node:)?fs\/promises$/.test(name)) return promises;
      throw new Error(`There is no module ${name} here, only fs`);
    },
  });

  function fail(error: unknown) {
    host("fail", error instanceof Error ? [`${error}`, `${error.stack}`] : [`Uncaught ${show(error)}`, ""]);
  }

  return {
    fail,
    /** A script with top-level await gives its last value in a wrapper. */
    async watch(running: Promise<{ value: unknown }>) {
      try {
        host("finish", [toJson(await (await running).value)]);
      } catch (error) {
        fail(error);
      }
    },
    answer(id: number, reading: string) {
      waiting.get(id)?.(parse(reading));
      waiting.delete(id);
    },
  };
}
