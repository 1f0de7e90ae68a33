import { execFile } from "node:child_process";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { ROOT } from "../../src/root.ts";

/** The first block of code under a heading of a doc. `language` is a pattern for the name on its fence. */
export async function snippet(doc, heading, language = "jsx?|ts") {
  const text = await readFile(join(ROOT, "docs", doc), "utf8");
  const [, section] = text.split(new RegExp(`^#+ ${heading}\\n`, "m"));
  const code = new RegExp(`^\`{3}(?:${language})\\n(.*?)^\`{3}`, "ms").exec(section ?? "")?.[1];
  if (!code) throw new Error(`${doc} has no code under "${heading}".`);
  return code;
}

/** The code with its imports, for a browser. `given` are the constants that the doc takes for granted. */
export async function forBrowser(code, given) {
  const { outputFiles } = await build({
    stdin: { contents: constants(given) + code, loader: "tsx", resolveDir: join(ROOT, "apps/server") },
    alias: { "arreio/client": join(ROOT, "dist/client.js") },
    define: { "process.env.NODE_ENV": '"production"' },
    jsx: "automatic",
    bundle: true,
    format: "esm",
    write: false,
  });
  return outputFiles[0].text;
}

/** Runs the code in a process of its own, and returns what it printed. */
export async function runInNode(code, given) {
  const client = JSON.stringify(join(ROOT, "dist/client.js"));
  const source = constants(given) + code.replace('"arreio/client"', client);
  const options = { cwd: join(ROOT, "apps/server"), env: { DO_NOT_TRACK: "1" } };
  return (await promisify(execFile)(process.execPath, ["--input-type=module", "-e", source], options)).stdout;
}

function constants(given) {
  return `const { ${Object.keys(given)} } = ${JSON.stringify(given)};\n`;
}
