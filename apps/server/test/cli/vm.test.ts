import { chmodSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { until } from "@arreio/testkit";
import { describe, expect, it } from "vitest";
import { refusal, workplace } from "./bin.ts";

const { arreio, start, write, cwd } = workplace();
const MIRROR = ["--mirror", "file:///nowhere"];

/** A PATH with only these scripts. A real build takes minutes, so CI makes one and the machine's tests boot it. */
function pathWith(folder, scripts) {
  for (const [name, script] of Object.entries({ mksquashfs: "", ...scripts })) {
    chmodSync(join(cwd, write(`${folder}/${name}`, `#!/bin/sh\n${script}\n`)), 0o755);
  }
  return { PATH: join(cwd, folder) };
}

describe.skipIf(process.platform === "win32")("arreio vm build", () => {
  it("names the programs that are missing, and their packages", async () => {
    expect(await arreio(["vm", "build"], { PATH: cwd })).toEqual(
      refusal(/needs mmdebstrap \(Debian's package mmdebstrap\) and mksquashfs \(Debian's package squashfs-tools\)/),
    );
  });

  it.each([
    [["--mirror", "mirror.example.com"], /--mirror must be a URL/],
    [["--include", "jq,two words"], /"two words" is not the name/],
    [["--suite=--help"], /"--help" is not the name/],
  ])("refuses %j", async (flags, reason) => {
    expect(await arreio(["vm", "build", ...flags])).toEqual(refusal(reason));
  });

  it("asks for a mirror on a host that has none of Debian's", async () => {
    const env = pathWith("no-sources", { mmdebstrap: "", "apt-get": "" });
    expect(await arreio(["vm", "build"], env)).toEqual(refusal(/no source of Debian. Give --mirror/));
  });

  it.each([
    ["fails", "exit 1", /mmdebstrap failed/],
    ["is stopped", "echo working; exec /bin/sleep 600", /was stopped/],
  ])("leaves the earlier image as it was if it %s", async (what, script, reason) => {
    write(`${what}/vm/kernel`, "earlier");
    const env = { ...pathWith(`bin that ${what}`, { mmdebstrap: script }), ARREIO_DATA_DIR: what };
    const build = start(["vm", "build", ...MIRROR], env);
    if (what === "is stopped") await until(() => build.stderr.includes("working")).then(() => build.stop());
    expect(await build.done).toEqual({ code: 1, stdout: "", stderr: expect.stringMatching(reason) });
    expect(readdirSync(join(cwd, what, "vm"))).toEqual(["kernel"]);
    expect(readFileSync(join(cwd, what, "vm/kernel"), "utf8")).toBe("earlier");
  });
});
