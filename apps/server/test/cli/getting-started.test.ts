import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { startTarget, until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { ROOT } from "../../src/root.ts";
import { snippet } from "../support/snippets.ts";
import { workplace } from "./bin.ts";

const { cwd, shell, startShell, write, listening } = workplace();
const block = (heading, language) => snippet("getting-started.md", heading, language);

test("the manual's first agent answers, waits through a restart, and acts once it is approved", async () => {
  const placeholder = await startTarget();
  const { port } = new URL(placeholder.url);
  write("library/service.mjs", (await block("The service", "js")).replaceAll("4900", port));
  write("library/arreio.yaml", await block("The config", "yaml"));
  write("library/dev.mjs", (await block("The tenant", "js")).replaceAll("4900", port));
  symlinkSync(join(ROOT, "dist"), join(cwd, "dist"));
  await placeholder.close();
  startShell("exec node library/service.mjs");

  let server = await listening(["dev", "library"]);
  const [, key] = /Admin key +(\S+)/.exec(server.stdout);
  async function type(lines) {
    const ready = `set -e; arreio() { node dist/arreio.js "$@"; }; export ARREIO_KEY=${key} ARREIO_URL=${server.url}`;
    const { code, stdout, stderr } = await shell(`${ready}\n${lines}`);
    expect(code, stderr).toBe(0);
    return stdout;
  }
  const owed = async () =>
    (await fetch(`${placeholder.url}/fines/ana`, { headers: { authorization: "Bearer open-sesame" } })).json();

  const asked = await type(await block("Ask", "sh"));
  expect(asked).toContain('The library says {"fine":12}');
  const [, id] = /^(\S+) +Waive 12 for ana$/m.exec(asked);
  await server.stop();
  server = await listening(["dev", "library"]);
  expect(await owed()).toEqual({ fine: 12 });

  await type((await block("Approve", "sh")).replace("ID", id));
  await until(async () => /completed.*The library says .*:0}/.test(await type("arreio runs")), 30_000);
  expect(await owed()).toEqual({ fine: 0 });
  expect(await type("arreio apply library/arreio.yaml --json")).toContain('"version"');
}, 180_000);
