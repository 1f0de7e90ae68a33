// dependency-cruiser has no setting that lets swc read JSX.
const parser = require("@swc/core").Compiler.prototype;
const { parseFileSync } = parser;
parser.parseFileSync = function (file, options) {
  return parseFileSync.call(this, file, { ...options, tsx: file.endsWith(".tsx") });
};

/** What the source of each package may import from the workspace. Tests may import any package. */
const LAYERS = {
  core: [],
  contract: ["core"],
  runtime: ["core", "contract"],
  store: ["core", "contract", "runtime"],
  models: ["core", "contract", "runtime"],
  egress: ["core", "contract", "runtime"],
  client: ["contract"],
  // The stand-in for providers shares no code with the adapters that it checks.
  testkit: [],
};
/** Any other package is a capability. What capabilities share reaches them as ports. */
const CAPABILITY_IMPORTS = ["core", "contract", "runtime"];
/** Libraries that do no I/O. */
const CORE_LIBRARIES = ["@bufbuild/cel", "@bufbuild/re2", "ajv", "ajv-formats", "lru-cache", "zod"];

const packages = (names) => `^packages/(${names.join("|")})/`;

const forbidden = [
  {
    name: "no-circle",
    comment: "Imports never go in a circle, even for types.",
    from: {},
    to: { circular: true },
  },
  {
    name: "resolvable",
    comment: "An import that cannot be resolved cannot be checked. Is it in this package's dependencies?",
    from: {},
    to: { couldNotResolve: true },
  },
  ...Object.entries(LAYERS).map(([name, allowed]) => ({
    name: `${name}-layer`,
    comment: `Imports point toward core: ${name} may import ${allowed.join(", ") || "no other package"}.`,
    from: { path: `^packages/${name}/src/` },
    to: { path: "^packages/", pathNot: packages([name, ...allowed]) },
  })),
  {
    name: "capability-layer",
    comment: `A capability may import ${CAPABILITY_IMPORTS.join(", ")}. Anything else reaches it as a port.`,
    from: { path: "^packages/([^/]+)/src/", pathNot: packages(Object.keys(LAYERS)) },
    to: { path: "^packages/", pathNot: packages(["$1", ...CAPABILITY_IMPORTS]) },
  },
  {
    name: "console-layer",
    comment: "The console uses only the public API, through the client.",
    from: { path: "^apps/console/src/" },
    to: { path: "^packages/", pathNot: packages(["client"]) },
  },
  {
    name: "core-is-pure",
    comment: "Core does no I/O. It may import node:crypto and the libraries in CORE_LIBRARIES.",
    from: { path: "^packages/core/src/" },
    to: { pathNot: ["^packages/", "^(node:)?crypto$", `(^|/)node_modules/(${CORE_LIBRARIES.join("|")})/`] },
  },
  {
    name: "apps-are-leaves",
    comment: "Nothing imports an app.",
    from: { path: "^((?:apps|packages)/[^/]+)/" },
    to: { path: "^apps/", pathNot: "^$1/" },
  },
  {
    name: "by-name",
    comment: "Import another package by its name, not by a relative path.",
    from: { path: "^((?:apps|packages)/[^/]+)/" },
    to: { path: "^(apps|packages)/", pathNot: "^$1/", dependencyTypes: ["local"] },
  },
];

/** @type {import("dependency-cruiser").IConfiguration} */
module.exports = {
  forbidden: forbidden.map((rule) => ({ ...rule, severity: "error" })),
  options: {
    // With TypeScript 7 as its parser, dependency-cruiser reads no file and reports success.
    parser: "swc",
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "types", "default"] },
  },
};
