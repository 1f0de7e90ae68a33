import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, ftruncateSync, openSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import { guestFile, IMAGE_FILES } from "./image.ts";
import { type Channel, encodeFrame, GuestFault, readFrames } from "./protocol.ts";

const QEMU = "qemu-system-x86_64";
export const PROGRAMS = { [QEMU]: "qemu-system-x86", setpriv: "util-linux" };
const LAST_WORDS_CHARS = 4000;
const KERNEL_ARGUMENTS = "console=ttyS0 loglevel=1 reboot=t panic=-1 pci=off edd=off cryptomgr.notests";
/** An emulated processor is too unsteady for the kernel to measure its clock. */
const EMULATED_CLOCK = "tsc_early_khz=2000000 tsc=reliable";

export interface Hardware {
  image: string;
  accel: "kvm" | "emulation";
  memoryBytes: number;
  diskBytes: number;
}

export interface Qemu extends Channel {
  /** Never rejects. */
  ended: Promise<void>;
  kill(): void;
  /** The end of what QEMU and the guest's console have printed. */
  lastWords(): string;
}

export function launch(hardware: Hardware): Qemu {
  const scratch = openScratch(hardware.diskBytes);
  // The kernel kills QEMU when the server ends, however it ends. None of the server's settings reach it.
  const child = spawn("setpriv", ["--pdeathsig", "KILL", "--no-new-privs", QEMU, ...argumentsOf(hardware)], {
    env: { PATH: process.env.PATH },
    stdio: ["ignore", "pipe", "pipe", "pipe", scratch],
    // A Ctrl-C is for the server, which first lets its runs finish.
    detached: true,
  });
  closeSync(scratch);

  let printed = "";
  const keep = (text: Buffer | Error) => {
    printed = `${printed}${text}`.slice(-LAST_WORDS_CHARS);
  };
  child.on("error", keep);
  child.stdout?.on("data", keep);
  child.stderr?.on("data", keep);
  const socket = (child.stdio[3] as Duplex).on("error", () => {});
  child.once("exit", () => socket.destroy());
  const frames = readFrames(socket);

  return {
    ended: new Promise((resolve) => child.once("close", () => resolve())),
    kill: () => void child.kill("SIGKILL"),
    lastWords: () => printed.trim(),
    send: (header, body) => new Promise((resolve) => socket.write(encodeFrame(header, body), () => resolve())),
    async receive() {
      const next = await frames.next().catch((error) => (error instanceof GuestFault ? Promise.reject(error) : null));
      if (!next || next.done) throw new GuestFault("it ended");
      return next.value;
    },
  };
}

/** A sparse file with no name, so nothing is left of it once QEMU has ended. */
function openScratch(bytes: number): number {
  const path = join(tmpdir(), `arreio-vm-${randomUUID()}`);
  const descriptor = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  ftruncateSync(descriptor, bytes);
  return descriptor;
}

function argumentsOf({ image, accel, memoryBytes }: Hardware): string[] {
  const drive = (id: string, path: string, options: string) => [
    ["-drive", `id=${id},if=none,format=raw,file.filename=${path.replaceAll(",", ",,")},file.locking=off,${options}`],
    ["-device", `virtio-blk-device,drive=${id}`],
  ];
  const isKvm = accel === "kvm";
  return [
    ["-machine", "microvm,rtc=on", "-m", `${memoryBytes}B`],
    isKvm ? ["-accel", "kvm", "-cpu", "host,-vmx,-svm"] : ["-accel", "tcg,tb-size=128", "-cpu", "Nehalem-v1,+rdrand"],
    ["-nodefaults", "-no-user-config", "-no-reboot", "-display", "none", "-nic", "none", "-serial", "stdio"],
    ["-sandbox", "on,obsolete=deny,elevateprivileges=deny,spawn=deny,resourcecontrol=deny"],
    ["-kernel", join(image, IMAGE_FILES.kernel), "-initrd", join(image, IMAGE_FILES.initrd)],
    ["-append", isKvm ? KERNEL_ARGUMENTS : `${KERNEL_ARGUMENTS} ${EMULATED_CLOCK}`],
    ...drive("root", join(image, IMAGE_FILES.root), "readonly=on"),
    ...drive("scratch", "/dev/fd/4", "cache=unsafe,werror=report"),
    ...drive("agent", guestFile("vm-agent.py"), "readonly=on"),
    ["-chardev", "socket,id=channel,fd=3", "-device", "virtio-serial-device,max_ports=2"],
    ["-device", "virtserialport,chardev=channel"],
  ].flat();
}
