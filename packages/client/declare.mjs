// Writes the client's types as one file that imports nothing, so that its users need neither zod nor our packages.
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { API, SymbolFlags, TypeFormatFlags } from "typescript/sync";

const ROOT = fileURLToPath(new URL("../..", import.meta.url));
const CLIENT = join(ROOT, "packages/client/src");
const SPELLED_OUT = TypeFormatFlags.NoTruncation | TypeFormatFlags.InTypeAlias;

export function clientTypes() {
  const api = new API({ cwd: ROOT });
  const scratch = mkdtempSync(join(tmpdir(), "arreio-types-"));
  try {
    const { options } = api.parseConfigFile(join(CLIENT, "../tsconfig.json"));
    const contract = contractTypes(api, options);
    // The client is declared against these, so that its methods name them and do not spell them out again.
    const plain = join(scratch, "contract.d.mts");
    writeFileSync(plain, contract);
    const program = api.createProgram([join(CLIENT, "index.ts")], {
      ...options,
      paths: { "@arreio/contract": [plain] },
    });
    const [index, ...modules] = declarations(program);
    const exported = index.match(/^export (type )?\{.*\}/gm).map((list) => `${list};`);
    return [contract, ...modules.map(inlined), ...exported, ""].join("\n");
  } finally {
    api.close();
    rmSync(scratch, { recursive: true });
  }
}

/** Each type that the contract infers from a schema, as the compiler works it out. */
function contractTypes(api, options) {
  const [contract, json] = ["contract/src/index.ts", "core/src/json.ts"].map((file) => join(ROOT, "packages", file));
  const program = api.createProgram([contract, json], options);
  const { checker } = program.getProject();
  const typesOf = (file) =>
    checker
      .getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file)))
      .filter(({ flags }) => flags & SymbolFlags.TypeAlias);
  return [...typesOf(json), ...typesOf(contract)]
    .map((symbol) => {
      const type = checker.typeToString(checker.getDeclaredTypeOfSymbol(symbol), undefined, SPELLED_OUT);
      const parameters = symbol.declarations[0].resolve().typeParameters?.map(({ name }) => name.text);
      return `export type ${symbol.name}${parameters ? `<${parameters}>` : ""} = ${catchAllApart(type)};`;
    })
    .join("\n");
}

/** The compiler prints an object with a catch-all as one literal, in which each field would have to fit that. */
function catchAllApart(type) {
  return type.replace(/^(\{ \[x: string\]: [^;{]+;) (?!\})/, "$1 } & { ");
}

/** Of the index first, and then of each module that it leads to. */
function declarations(program) {
  const files = new Set(["index.ts"]);
  const texts = [];
  for (const file of files) {
    const { outputFiles, diagnostics } = program.getDeclarationEmit([join(CLIENT, file)]);
    if (diagnostics.length > 0) throw new Error(`${file} cannot be declared: ${diagnostics[0].text}`);
    const [{ text }] = outputFiles.values();
    texts.push(text);
    for (const [path] of text.matchAll(/(?<=")\.\/[\w-]+\.ts(?=")/g)) files.add(basename(path));
  }
  return texts;
}

/** In one file every name is in scope, and only the index says which are public. */
function inlined(text) {
  return text
    .replace(/^(import .*|export \{\};)\n/gm, "")
    .replace(/import\("[^"]+"\)\.|\bapi\.(?=[A-Z])/g, "")
    .replace(/^export /gm, "");
}
