// Bundles the CLI, the client and the converter of files, and with them every workspace package, into the root's dist folder.
import { mkdir, readdir, readFile, rename, rm, stat, writeFile } from "node:fs/promises";
import { createRequire } from "node:module";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { clientTypes } from "../../packages/client/declare.mjs";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const DIST = join(ROOT, "dist");
const BIN = join(DIST, "arreio.js");
/** A process that started from an earlier build may still load its chunks. */
const KEEP_OLD_CHUNKS_MS = 15 * 60_000;

const { dependencies } = JSON.parse(await readFile(join(ROOT, "package.json"), "utf8"));
const server = await build({
  absWorkingDir: ROOT,
  entryPoints: {
    arreio: "apps/server/src/cli/main.ts",
    index: "apps/server/src/index.ts",
    converter: "packages/files/src/converter/main.ts",
    "sql-parser": "packages/sql/src/parser/worker.ts",
    quickjs: "packages/sandbox/src/quickjs/worker.ts",
  },
  outdir: DIST,
  bundle: true,
  splitting: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  // These read files from their own folders, so npm installs them beside the bundle.
  external: Object.keys(dependencies),
  // Bundled CommonJS still requires Node's own modules.
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
  write: false,
}).catch(() => process.exit(1));

// Node keeps each file's text in memory, at two bytes a character if any is not ASCII. esbuild leaves those in comments
// and in regular expressions, where an escape means the same. In a String.raw it does only if that is a pattern.
const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
const outputFiles = server.outputFiles.map(({ path, text }) => ({
  path,
  contents: text.replace(/(?<!\\)[\u0080-\uffff]/g, escaped),
}));

// By itself, since it shares no chunk with the server and must load in a browser.
const client = await build({
  absWorkingDir: ROOT,
  entryPoints: { client: "packages/client/src/index.ts" },
  outdir: DIST,
  bundle: true,
  format: "esm",
  target: "es2022",
  write: false,
}).catch(() => process.exit(1));
outputFiles.push(...client.outputFiles, { path: join(DIST, "client.d.ts"), contents: clientTypes() });

// Tesseract wants its languages in one folder. Their packages have one each, and are five times as large.
const { resolve } = createRequire(join(ROOT, "packages/files/package.json"));
for (const language of ["por", "eng"]) {
  const name = `${language}.traineddata.gz`;
  const contents = await readFile(resolve(`@tesseract.js-data/${language}/4.0.0_best_int/${name}`));
  outputFiles.push({ path: join(DIST, name), contents });
}

// These are sent to browsers as they are.
for (const name of ["artifact-bridge.js", "artifact-host.js"]) {
  const contents = await readFile(join(ROOT, "packages/artifacts/src/browser", name));
  outputFiles.push({ path: join(DIST, name), contents });
}

const engine = createRequire(join(ROOT, "packages/sandbox/package.json")).resolve(
  "@jitl/quickjs-wasmfile-release-sync/wasm",
);
outputFiles.push({ path: join(DIST, "quickjs.wasm"), contents: await readFile(engine) });

for (const name of ["vm-agent.py", "vm-image.sh"]) {
  const contents = await readFile(join(ROOT, "packages/sandbox/src/vm/guest", name));
  outputFiles.push({ path: join(DIST, name), contents });
}

outputFiles.push({
  path: join(DIST, "index.d.ts"),
  contents: await readFile(join(ROOT, "apps/server/src/arreio.d.ts")),
});

await mkdir(DIST, { recursive: true });
// The bin goes last and each file appears whole, so that dist can be run at any moment of a build.
for (const { path, contents } of outputFiles.toSorted((a, b) => (a.path === BIN) - (b.path === BIN))) {
  const draft = `${path}.${process.pid}`;
  await writeFile(draft, contents, { mode: path === BIN ? 0o755 : 0o644 });
  await rename(draft, path);
}

const current = new Set(outputFiles.map(({ path }) => basename(path)));
for (const name of await readdir(DIST)) {
  if (current.has(name) || !name.endsWith(".js")) continue;
  const file = join(DIST, name);
  if (Date.now() - (await stat(file)).mtimeMs > KEEP_OLD_CHUNKS_MS) await rm(file, { force: true });
}
