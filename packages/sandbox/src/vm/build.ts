import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, open, rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import { guestFile, IMAGE_FILES, missingPrograms } from "./image.ts";

export { imageFolder } from "./image.ts";

const PROGRAMS = { mmdebstrap: "mmdebstrap", mksquashfs: "squashfs-tools" };
const DEFAULT_SUITE = "bookworm";
const PACKAGES = [
  ...["python3", "python3-pip", "python3-venv", "python-is-python3", "tzdata"],
  // The kernel insists on some maker of initrds, and tiny-initramfs is the quickest to install.
  ...["linux-image-cloud-amd64", "tiny-initramfs", "busybox-static", "e2fsprogs"],
];
const UNWANTED = ["doc", "info", "locale", "man"].map((name) => `--dpkgopt=path-exclude=/usr/share/${name}/*`);
const NAME = /^[a-z0-9][a-z0-9+.-]+$/;

export interface Recipe {
  folder: string;
  /** Without one, the host's own sources of Debian are used. */
  mirror?: string;
  suite?: string;
  /** More of Debian's packages. */
  packages: string[];
  signal: AbortSignal;
}

/** Builds a machine's image. One that is in `folder` already stays until the new one is whole. */
export async function buildImage(recipe: Recipe): Promise<void> {
  const { folder, packages, signal } = recipe;
  const badName = [...packages, recipe.suite ?? DEFAULT_SUITE].find((name) => !NAME.test(name));
  if (badName !== undefined) throw new Error(`"${badName}" is not the name of a Debian package or release.`);
  if (recipe.mirror !== undefined && !/^(https?|file):\S+$/.test(recipe.mirror)) {
    throw new Error("--mirror must be a URL such as https://mirror.example.com/debian.");
  }
  const missing = missingPrograms(PROGRAMS);
  if (missing) throw new Error(`Building the image needs ${missing}.`);
  const { suite, sources } = await sourcesOf(recipe);

  await mkdir(folder, { recursive: true });
  const draft = await mkdtemp(join(folder, ".draft-"));
  try {
    const hooks = [
      `upload ${quoted(guestFile("vm-image.sh"))} /image.sh`,
      'chroot "$1" sh /image.sh',
      `download /kernel ${IMAGE_FILES.kernel}`,
      `download /initrd ${IMAGE_FILES.initrd}`,
      'rm "$1/image.sh" "$1/kernel" "$1/initrd"',
    ];
    const debian = [
      ...["--variant=essential", "--architectures=amd64", `--include=${[...PACKAGES, ...packages]}`, ...UNWANTED],
      ...hooks.map((hook) => `--customize-hook=${hook}`),
      ...[suite, "root.tar", ...sources],
    ];
    await run("mmdebstrap", debian, draft, signal);
    // An emulated processor unpacks lz4 several times as fast as the others.
    const squash = [
      "-",
      IMAGE_FILES.root,
      "-tar",
      "-comp",
      "lz4",
      "-root-mode",
      "755",
      "-no-xattrs",
      "-quiet",
      "-no-progress",
    ];
    const tar = await open(join(draft, "root.tar"));
    await run("mksquashfs", squash, draft, signal, tar.fd).finally(() => tar.close());
    for (const name of Object.values(IMAGE_FILES)) await rename(join(draft, name), join(folder, name));
  } finally {
    await rm(draft, { recursive: true, force: true });
  }
}

async function sourcesOf({ mirror, suite }: Recipe): Promise<{ suite: string; sources: string[] }> {
  if (mirror) return { suite: suite ?? DEFAULT_SUITE, sources: [mirror] };
  const filter = ["Origin: Debian", "Identifier: Packages", "Component: main"];
  const format = ["--format", "$(CODENAME) $(REPO_URI)"];
  const { stdout } = await promisify(execFile)("apt-get", ["indextargets", ...format, ...filter]);
  const known = [...new Set(stdout.split("\n").filter(Boolean))].map((line) => line.split(" ") as [string, string]);
  const release = suite ?? known.find(([name]) => !name.includes("-"))?.[0];
  const own = known.filter(([name]) => [release, `${release}-updates`, `${release}-security`].includes(name));
  if (!release || own.length === 0) {
    throw new Error(
      `This host's apt has no source of Debian${suite ? ` ${suite}` : ""}. Give --mirror, or run apt-get update.`,
    );
  }
  return { suite: release, sources: own.map(([name, uri]) => `deb ${uri} ${name} main`) };
}

/** What the program prints goes to standard error. It is waited for even when stopped, as it has mounts to undo. */
async function run(program: string, args: string[], cwd: string, signal: AbortSignal, input?: number): Promise<void> {
  signal.throwIfAborted();
  const child = spawn(program, args, { cwd, stdio: [input ?? "ignore", 2, 2], detached: true });
  const stop = () => child.pid && process.kill(-child.pid, "SIGTERM");
  signal.addEventListener("abort", stop);
  const [status] = await once(child, "exit").finally(() => signal.removeEventListener("abort", stop));
  signal.throwIfAborted();
  if (status !== 0) throw new Error(`The image was not built: ${program} failed, and says why above.`);
}

function quoted(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}
