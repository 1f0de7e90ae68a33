// Node 20 cannot run TypeScript, so the benchmark is bundled first. The baseline is thus built as Arreio is.
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

await build({
  absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
  entryPoints: {
    bench: "src/main.ts",
    chaos: "src/chaos/main.ts",
    flooder: "src/scale/flooder.ts",
    collector: "src/measure/collector.ts",
    baseline: "src/turn/baseline-server.ts",
    "faults-baseline": "src/faults/baseline-server.ts",
    profiler: "src/measure/profiler.ts",
  },
  outdir: "dist",
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  banner: { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' },
});
// The first argument is the program: bench or chaos.
const [program] = process.argv.splice(2, 1);
await import(`./dist/${program}.js`);
