import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { defineConfig, type Plugin } from "vite";

/** The server sends these to browsers that take them, and so compresses nothing as it runs. */
const precompress: Plugin = {
  name: "precompress",
  writeBundle({ dir = "" }, bundle) {
    for (const file of Object.values(bundle).filter(({ fileName }) => fileName.startsWith("assets/")))
      writeFileSync(join(dir, `${file.fileName}.gz`), gzipSync(file.type === "chunk" ? file.code : file.source));
  },
};

export default defineConfig({
  base: "/console/",
  html: { cspNonce: "{nonce}" },
  plugins: [precompress],
  build: {
    outDir: "../../dist/console",
    // The first with light-dark() and Map.groupBy.
    target: ["chrome123", "firefox120", "safari17.5"],
    emptyOutDir: true,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 800,
  },
  server: { proxy: { "/v1": "http://127.0.0.1:4800" } },
});
