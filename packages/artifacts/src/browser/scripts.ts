import { readFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";

// The build copies our two scripts beside the bundle, so the same addresses hold there.
export const bridgeScript = readOnce(() => new URL("artifact-bridge.js", import.meta.url));
export const hostScript = readOnce(() => new URL("artifact-host.js", import.meta.url));

/** Its package does not export the build for a script tag. That begins with its licence's notice. */
export const chartScript = readOnce(
  () => new URL("chart.umd.min.js", pathToFileURL(createRequire(import.meta.url).resolve("chart.js"))),
);

function readOnce(locate: () => URL): () => Promise<string> {
  let text: string | undefined;
  // A browser hashes a script with its line ends as LF, whatever a checkout made of them.
  return async () => (text ??= (await readFile(locate(), "utf8")).replaceAll("\r\n", "\n"));
}
