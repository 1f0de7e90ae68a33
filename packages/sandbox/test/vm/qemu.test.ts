import { spawn } from "node:child_process";
import { createHash, randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { until } from "@arreio/testkit";
import { strToU8, zipSync } from "fflate";
import { afterAll, describe, expect, it, onTestFinished, vi } from "vitest";
import { startVm } from "../../src/vm/index.ts";
import { vmSettings } from "../../src/vm/settings.ts";
import { basic, html, jobOf, operatorHttp, stubRepository, textsOf } from "./support.ts";

const { TEST_VM_IMAGE } = process.env;
const MIB = 1024 * 1024;
const SLOW_MS = 300_000;

const http = operatorHttp();
const index = await stubRepository(basic("reader:hunter2"));
const files = await stubRepository();

function backendWith(environment, log = { warn() {}, error: vi.fn() }) {
  const settings = vmSettings.parse({ ARREIO_VM_IMAGE: TEST_VM_IMAGE, ...environment });
  const backend = startVm({ settings, dataDir: "/nowhere", log, operatorHttp: http });
  const owner = { tenant: "acme", session: "first" };
  return { ...backend, run: (job) => backend.inTurn(owner, job.signal, (run) => run(job)) };
}

function folderWith(names) {
  const folder = mkdtempSync(join(tmpdir(), "arreio-vm,test "));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  for (const name of names) writeFileSync(join(folder, name), "", { mode: 0o755 });
  return folder;
}

/** A process's state and parent, while there is one. */
function processOf(pid) {
  try {
    const [, name, state, parent] = /\((.*)\) (\S) (\d+)/.exec(readFileSync(`/proc/${pid}/stat`, "utf8"));
    return state === "Z" ? undefined : { pid: Number(pid), name, parent: Number(parent) };
  } catch {
    return undefined;
  }
}

const machinesOf = (parent = process.pid) =>
  readdirSync("/proc")
    .map(processOf)
    .flatMap((found) => (found?.parent === parent && found.name.startsWith("qemu") ? found.pid : []));

/** As on PyPI, the index names the file by its address on another host. */
function publish(name, source, requires = []) {
  const info = `${name}-1.0.dist-info`;
  const metadata = [
    `Metadata-Version: 2.1\nName: ${name}\nVersion: 1.0`,
    ...requires.map((one) => `Requires-Dist: ${one}`),
  ];
  const wheel = zipSync({
    [`${name}/__init__.py`]: strToU8(source),
    [`${name}/ballast`]: randomBytes(MIB),
    [`${info}/METADATA`]: strToU8(metadata.join("\n")),
    [`${info}/WHEEL`]: strToU8("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
    [`${info}/RECORD`]: strToU8(""),
  });
  const path = `/packages/${name}-1.0-py3-none-any.whl`;
  const hash = createHash("sha256").update(wheel).digest("hex");
  index.pages[`/simple/${name}/`] = html(`<!DOCTYPE html><a href="${files.url}${path}#sha256=${hash}">${name}</a>`);
  files.pages[path] = { status: 302, location: `/packages/stored/${hash}` };
  files.pages[`/packages/stored/${hash}`] = { body: Buffer.from(wheel) };
}

it.skipIf(process.platform !== "linux")("a server says what it lacks for a microVM, and runs nothing", async () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  const backend = backendWith({ ARREIO_VM_IMAGE: folderWith(["kernel"]) });
  vi.stubEnv("PATH", folderWith(["setpriv"]));
  expect(backend.lacks()).toBe(
    "The microVM needs qemu-system-x86_64 (Debian's package qemu-system-x86) on the server.",
  );
  vi.stubEnv("PATH", folderWith(["setpriv", "qemu-system-x86_64"]));
  expect(backend.lacks()).toContain("arreio vm build");
  await expect(backend.run(jobOf("shell", "true"))).rejects.toThrow(backend.lacks());
});

describe.skipIf(!TEST_VM_IMAGE)("a real microVM (needs TEST_VM_IMAGE)", { timeout: SLOW_MS }, () => {
  const backend = backendWith({
    ARREIO_VM_REPOSITORIES: `${index.url.replace("//", "//reader:hunter2@")}/simple/,${files.url}/packages/`,
    ARREIO_VM_DISK_MB: "64",
  });
  afterAll(() => backend.close());
  const shell = (code, options?) => backend.run(jobOf("shell", code, options));
  const python = (code, options?) => backend.run(jobOf("python", code, options));

  it("starts at the first job, which brings its files and takes them back", async () => {
    expect([backend.lacks(), machinesOf()]).toEqual([undefined, []]);
    const bytes = randomBytes(300_000);
    const code = `
import os, shutil, sys, helper
print(helper.GREETING)
print("warning", file=sys.stderr)
print("end")
shutil.move("in/ação.bin", "in/moved.bin")
open("empty", "w")`;
    const finished = await python(code, { files: { "helper.py": "GREETING = 'olá'", "in/ação.bin": bytes } });
    expect(finished).toMatchObject({ output: "olá\nwarning\nend\n", truncated: false });
    expect([...finished.workspace.keys()].sort()).toEqual(["empty", "helper.py", "in/moved.bin"]);
    expect(finished.workspace.get("in/moved.bin").equals(bytes)).toBe(true);
    expect((await shell("ls -A; ./run.sh", { files: { "run.sh": "echo ran >/dev/stderr" } })).output).toBe(
      "outputs\nrun.sh\nran\n",
    );
  });

  it("installs a package and its dependency with pip, and keeps them", async () => {
    publish("greeter", "from wording import WORD", ["wording"]);
    publish("wording", "WORD = 'hello'");
    const installed = await shell("pip install greeter && env");
    expect([installed.error, installed.output]).toEqual([undefined, expect.stringContaining("Successfully installed")]);
    expect(installed.output).not.toMatch(/hunter2|WARNING/);
    expect((await python("import greeter; print(greeter.WORD)")).output).toBe("hello\n");
    expect(files.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
  });

  it("has no network card, and is told what the proxy refused", async () => {
    const code = `
import os, socket
print(os.listdir("/sys/class/net"))
port = int(os.environ["PIP_INDEX_URL"].split(":")[2].split("/")[0])
for request in ["GET /admin", "POST /simple/"]:
    with socket.create_connection(("127.0.0.1", port)) as proxy:
        proxy.sendall(f"{request} HTTP/1.1\\r\\n\\r\\n".encode())
        print(proxy.recv(100).split()[1].decode())`;
    index.requests.length = 0;
    expect((await python(code)).output.split("\n")).toEqual([
      ...["['lo']", "403", "405"],
      `[sandbox] ${index.url}/admin is outside the package repositories that this server lists.`,
      "[sandbox] Package repositories can only be read, with GET and HEAD.",
      "",
    ]);
    expect(index.requests).toEqual([]);
  });

  it("runs under seccomp with none of the server's settings, from an image that it cannot write", async () => {
    const [pid] = machinesOf();
    expect(readFileSync(`/proc/${pid}/status`, "utf8")).toMatch(/NoNewPrivs:\t1\nSeccomp:\t2/);
    expect(readFileSync(`/proc/${pid}/environ`, "utf8")).toBe(`PATH=${process.env.PATH}\0`);
    const { output } = await shell("id -u; cat /sys/block/vda/ro; fallocate -l 65M /tmp/big; rm /tmp/big");
    expect(output).toMatch(/^1000\n1\n.*No space left/);
  });

  it("reports how code failed, and keeps its files", async () => {
    const thrown = await python("open('a', 'w').write('1')\n1 / 0");
    expect(thrown).toMatchObject({ error: "The code exited with status 1.", output: expect.stringContaining("1 / 0") });
    expect(textsOf(thrown)).toEqual({ a: "1" });
    expect((await shell("kill -9 $$")).error).toBe("The code was ended by signal 9.");
  });

  it("keeps no link or pipe, and leaves no process running", async () => {
    const finished = await shell(
      "ln -s /etc/passwd file; ln -s /etc folder; mkfifo pipe; touch kept; setsid sleep 999 &",
    );
    expect(textsOf(finished)).toEqual({ kept: "" });
    expect(finished.output.match(/(?<=not kept: ").*(?=")/g)).toEqual(["file", "folder", "pipe"]);
    expect((await shell("cat /proc/[0-9]*/comm")).output).not.toContain("sleep");
  });

  it("holds code to its limits without losing the machine", async () => {
    const before = machinesOf();
    expect(await shell("seq 50000; touch after", { limits: { outputBytes: 4 } })).toEqual({
      output: "1\n2\n",
      truncated: true,
      workspace: new Map([["after", Buffer.alloc(0)]]),
    });
    const cutOff = (reason) => ({
      output: expect.any(String),
      truncated: false,
      error: expect.stringContaining(reason),
    });
    for (const timeMs of [1, 1000]) {
      expect(await shell("while :; do :; done", { limits: { timeMs } })).toEqual(cutOff("out of time"));
    }
    expect(await python("b'x' * 2**27", { limits: { memoryBytes: 32 * MIB } })).toEqual(cutOff("out of memory"));
    expect(await shell("truncate -s 100G huge")).toEqual(cutOff("at most 1 MB"));
    expect(await shell("touch {1..11}")).toEqual(cutOff("at most 10 files"));
    expect([(await shell("ls -A")).output, machinesOf()]).toEqual(["outputs\n", before]);
  });

  it("ends the machine of a job that is stopped, and gives the next job a clean one", async () => {
    const [before] = machinesOf();
    const stop = new AbortController();
    index.pages["/simple/stop"] = () => stop.abort();
    const code =
      "touch /tmp/left; exec 3<>/dev/tcp/127.0.0.1/49000; printf 'GET /simple/stop HTTP/1.0\\n\\n' >&3; sleep 999";
    expect(await shell(code, { signal: stop.signal })).toEqual({
      output: "",
      truncated: false,
      error: "The code was stopped.",
    });
    expect((await shell("ls /tmp /usr/local/lib/*/dist-packages | grep -c -e left -e greeter")).output).toBe("0\n");
    expect(processOf(before)).toBeUndefined();
    await backend.close();
    expect(machinesOf()).toEqual([]);
  });

  it("tells the operator why an image does not boot", async () => {
    const log = { warn() {}, error: vi.fn() };
    const broken = backendWith({ ARREIO_VM_IMAGE: folderWith(["kernel", "initrd", "root.squashfs"]) }, log);
    await expect(broken.run(jobOf("shell", "true"))).rejects.toThrow("did not start");
    expect(log.error.mock.calls[0][0].err.message).toMatch(/qemu.*kernel/);
  });

  it("does not outlive a server that is killed, even if it has hung", async () => {
    const image = folderWith([]);
    for (const name of readdirSync(TEST_VM_IMAGE)) symlinkSync(resolve(TEST_VM_IMAGE, name), join(image, name));
    const program = `
      const { createJiti } = await import("jiti");
      const { launch } = await createJiti(import.meta.url).import("../../src/vm/qemu.ts");
      const qemu = launch({ image: process.argv[1], accel: "emulation", memoryBytes: 2 ** 28, diskBytes: 2 ** 26 });
      console.log((await qemu.receive()).type);`;
    const cwd = fileURLToPath(new URL(".", import.meta.url));
    const server = spawn(process.execPath, ["--input-type=module", "-e", program, image], {
      cwd,
      stdio: ["ignore", "pipe", "inherit"],
    });
    onTestFinished(() => void server.kill("SIGKILL"));
    expect(`${await once(server.stdout, "data")}`).toBe("ready\n");

    const [machine] = machinesOf(server.pid);
    process.kill(machine, "SIGSTOP");
    server.kill("SIGKILL");
    await until(() => !processOf(machine));
  });
});
