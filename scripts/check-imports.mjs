#!/usr/bin/env node
// Checks the import boundaries of .dependency-cruiser.cjs, after proving that each of them can fail.
import { execFile } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { build } from "esbuild";
import config from "../.dependency-cruiser.cjs";

const ROOT = fileURLToPath(new URL("..", import.meta.url));
const CRUISER = join(ROOT, "node_modules/dependency-cruiser/bin/dependency-cruise.mjs");
const TYPES_ONLY = {
  name: "client-types-only",
  comment: "The client runs in browsers, and imports contract with `import type`.",
};
const RULES = [...config.forbidden, TYPES_ONLY];

/** A rule, a file, and an import in that file which breaks the rule. */
const PLANTED = [
  ["no-circle", "packages/core/src/a.ts", 'import type { B } from "./b.ts";'],
  ["no-circle", "packages/core/src/b.ts", 'export * from "./a.ts";'],
  ["resolvable", "packages/store/src/a.ts", 'import "@arreio/missing";'],
  ["core-layer", "packages/core/src/c.ts", 'import type { Ports } from "@arreio/runtime";'],
  ["contract-layer", "packages/contract/src/a.ts", 'import "@arreio/runtime";'],
  ["runtime-layer", "packages/runtime/src/a.ts", 'import "@arreio/store";'],
  ["store-layer", "packages/store/src/b.ts", 'await import("@arreio/tools");'],
  ["models-layer", "packages/models/src/a.ts", 'import "@arreio/egress";'],
  ["egress-layer", "packages/egress/src/a.ts", 'import "@arreio/models";'],
  ["client-layer", "packages/client/src/a.ts", 'import "@arreio/core";'],
  ["testkit-layer", "packages/testkit/src/a.ts", 'import "@arreio/models";'],
  ["capability-layer", "packages/later/src/a.ts", 'import "@arreio/tools";'],
  ["capability-layer", "packages/tools/src/a.ts", 'import "@arreio/store";'],
  ["console-layer", "apps/console/src/a.tsx", 'import "@arreio/core"; export const a = <p />;'],
  ["core-is-pure", "packages/core/src/d.ts", 'import "node:fs";'],
  ["core-is-pure", "packages/core/src/e.ts", 'import "undici";'],
  ["apps-are-leaves", "packages/tools/test/a.test.ts", 'import "@arreio/server";'],
  ["by-name", "apps/server/src/a.ts", 'import "../../../packages/core/src/index.ts";'],
  ["client-types-only", "packages/client/src/b.ts", 'export { Run } from "@arreio/contract";'],
];

function sourceFiles(root) {
  return ["apps", "packages"]
    .flatMap((group) => readdirSync(join(root, group)).map((name) => `${group}/${name}`))
    .flatMap((folder) => [`${folder}/src`, `${folder}/test`])
    .filter((folder) => existsSync(join(root, folder)))
    .flatMap((folder) => readdirSync(join(root, folder), { recursive: true }).map((file) => join(folder, file)))
    .filter((file) => /\.tsx?$/.test(file))
    .map((file) => file.replaceAll(sep, "/"));
}

async function scan(root) {
  const files = sourceFiles(root);
  const args = [CRUISER, "--config", join(ROOT, ".dependency-cruiser.cjs"), "--output-type", "json", ...files];
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: root, maxBuffer: Infinity });
  const { modules, summary } = JSON.parse(stdout);
  const scanned = new Set(modules.map(({ source }) => source));
  const violations = summary.violations.map(({ rule, from, to, cycle = [] }) => ({
    rule: rule.name,
    files: [from, ...(cycle.length > 0 ? cycle.map(({ name }) => name) : [to])],
  }));
  return {
    files,
    imports: summary.totalDependenciesCruised,
    skipped: files.filter((file) => !scanned.has(file)),
    violations: [...violations, ...(await clientValueImports(root, files))],
  };
}

/** The swc parser does not tell types from values, so this looks at which imports are left once types are erased. */
async function clientValueImports(root, files) {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: files.filter((file) => file.startsWith("packages/client/src/")),
    tsconfigRaw: { compilerOptions: { verbatimModuleSyntax: true } },
    bundle: true,
    packages: "external",
    format: "esm",
    outdir: "unused",
    write: false,
    metafile: true,
  });
  return Object.entries(metafile.inputs).flatMap(([file, { imports }]) =>
    imports
      .filter(({ path }) => path.startsWith("@arreio/"))
      .map(({ path }) => ({ rule: TYPES_ONLY.name, files: [file, path] })),
  );
}

/** Scans a workspace of its own, linked as pnpm links ours, that holds the planted imports. */
async function scanPlanted() {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "arreio-imports-")));
  const write = (file, text) => {
    mkdirSync(dirname(join(root, file)), { recursive: true });
    writeFileSync(join(root, file), text);
  };
  try {
    write("node_modules/undici/index.js", "");
    mkdirSync(join(root, "node_modules/@arreio"));
    for (const folder of new Set(PLANTED.map(([, file]) => dirname(dirname(file))))) {
      const name = `@arreio/${folder.split("/")[1]}`;
      write(`${folder}/package.json`, JSON.stringify({ name, type: "module", exports: "./src/index.ts" }));
      write(`${folder}/src/index.ts`, "export {};");
      symlinkSync(join(root, folder), join(root, "node_modules", name), "junction");
    }
    for (const [, file, text] of PLANTED) write(file, text);
    return await scan(root);
  } finally {
    rmSync(root, { recursive: true, force: true });
  }
}

const [planted, real] = await Promise.all([scanPlanted(), scan(ROOT)]);
const caught = ([name, file]) => planted.violations.some(({ rule, files }) => rule === name && files.includes(file));
const comment = (rule) => RULES.find(({ name }) => name === rule).comment;

const problems = [
  ...RULES.filter(({ name }) => !PLANTED.some(([rule]) => rule === name)).map(
    ({ name }) => `The rule ${name} has no planted violation. Add one to PLANTED.`,
  ),
  ...PLANTED.filter((plant) => !caught(plant)).map(([rule, , text]) => `The rule ${rule} missed a planted ${text}`),
  ...(real.imports === 0 ? ["The scan found no imports."] : []),
  ...real.skipped.map((file) => `${file} was not scanned.`),
  ...real.violations.map(({ rule, files }) => `${files.join(" → ")}\n  ${rule}: ${comment(rule)}`),
];
if (problems.length > 0) {
  console.error(problems.join("\n"));
  process.exit(1);
}
console.log(
  `Import boundaries hold: ${real.imports} imports in ${real.files.length} files. All ${PLANTED.length} planted violations were caught.`,
);
