const WIDTH = 30;
const CLEAR_LINE = "\r\x1b[K";

/** On standard error, and only if that is a terminal. */
export function progressBar() {
  const write = (text: string) => process.stderr.isTTY && process.stderr.write(CLEAR_LINE + text);
  return {
    show(done: number, total: number): void {
      const filled = Math.round((WIDTH * done) / Math.max(1, done, total));
      write(`${"█".repeat(filled)}${"░".repeat(WIDTH - filled)} ${done}/${total}`);
    },
    end: () => void write(""),
  };
}
