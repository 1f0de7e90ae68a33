/**
 * Gives `work` a signal that aborts with `signal`, or with a `TimeoutError` after `ms`. Node 20 may collect an
 * `AbortSignal.timeout` that only `AbortSignal.any` refers to, and it then never fires.
 */
export async function within<Result>(
  ms: number,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<Result>,
): Promise<Result> {
  const either = new AbortController();
  const stop = () => either.abort(signal.reason);
  const timer = setTimeout(() => either.abort(new DOMException("No answer came in time.", "TimeoutError")), ms);
  if (signal.aborted) stop();
  signal.addEventListener("abort", stop);
  try {
    return await work(either.signal);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
  }
}

/** What `work` comes to, or what `instead` gives once `signal` has fired. The work itself goes on. */
export function unlessAborted<Result, Other>(
  work: Promise<Result>,
  signal: AbortSignal,
  instead: () => Other | Promise<Other>,
): Promise<Result | Other> {
  return new Promise((resolve, reject) => {
    const giveUp = () => resolve(instead());
    if (signal.aborted) giveUp();
    signal.addEventListener("abort", giveUp);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", giveUp));
  });
}
