import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../src/root.ts";

const inFolder = (folder) => readdirSync(join(ROOT, folder)).map((name) => join(folder, name));
const [chapters, references] = ["docs", "docs/reference"].map((folder) =>
  inFolder(folder).filter((page) => page.endsWith(".md")),
);
const exists = (path) => existsSync(join(ROOT, path));
const readmes = ["examples", "apps", "packages"]
  .flatMap(inFolder)
  .map((folder) => join(folder, "README.md"))
  .filter(exists);
const prose = (page) => readFileSync(join(ROOT, page), "utf8").replace(/^ *(`{3,}).*?^ *\1/gms, "");

/** The page's relative links, as [path from the root, anchor]. */
function linksOf(page, text = prose(page)) {
  return [...text.replace(/`[^`\n]*`/g, "").matchAll(/\]\((?![a-z]+:)([^)#\s]*)(?:#([^)\s]*))?/g)].map(
    ([, path, anchor]) => [path ? join(dirname(page), path) : page, anchor],
  );
}

/** As GitHub makes them, with a number after a heading that is repeated. */
function anchorsOf(page) {
  const names = [...prose(page).matchAll(/^#+ (.*)/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/\]\(.*?\)|[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-"),
  );
  return names.map((name, index) => {
    const earlier = names.slice(0, index).filter((other) => other === name).length;
    return earlier > 0 ? `${name}-${earlier}` : name;
  });
}

const broken = (links) =>
  links.filter(([path, anchor]) => !exists(path) || (anchor && !anchorsOf(path).includes(anchor)));

test.each(["README.md", ...chapters, ...references, ...readmes])("the links of %s lead somewhere", (page) => {
  expect(broken(linksOf(page))).toEqual([]);
});

test("a missing page or heading is noticed", () => {
  const text = "[a](api.md#events) [b](gone.md) [`c`](api.md#gone) [d](#gone) [e](https://example.com/gone)";
  expect(broken(linksOf("docs/reference/cli.md", text))).toEqual([
    ["docs/reference/gone.md", undefined],
    ["docs/reference/api.md", "gone"],
    ["docs/reference/cli.md", "gone"],
  ]);
});

test("the README leads to every chapter, and the chapters to every page of the reference", () => {
  const missed = (pages, from) =>
    pages.filter((page) => !from.flatMap((at) => linksOf(at)).some(([to]) => to === page));
  expect(missed(chapters, ["README.md"])).toEqual([]);
  expect(missed(references, chapters)).toEqual([]);
});
