import { constants } from "node:fs";
import type { Logger } from "@arreio/runtime";
import { isAllowed } from "./image.ts";
import { type Hardware, launch, type Qemu } from "./qemu.ts";
import type { VmSettings } from "./settings.ts";

const BOOT_MS = 180_000;
/** KVM that takes longer than this is no better than emulation. Inside some hypervisors it opens, and then hangs. */
const KVM_TRIAL_MS = 15_000;

export const canOpenKvm = () => process.arch === "x64" && isAllowed("/dev/kvm", constants.R_OK | constants.W_OK);

/** Gives a function that starts a machine, which lives until `signal` fires. Only a boot can show that KVM works. */
export function booter(image: string, settings: VmSettings, log: Logger): (signal: AbortSignal) => Promise<Qemu> {
  const { memoryBytes, diskBytes } = settings;
  let chosen = settings.accel;

  return async (signal) => {
    const bootWith = (accel: Hardware["accel"], ms: number) =>
      boot({ image, accel, memoryBytes, diskBytes }, ms, signal);
    if (chosen !== "auto") return bootWith(chosen, BOOT_MS);
    if (!canOpenKvm()) return bootWith("emulation", BOOT_MS);
    try {
      const qemu = await bootWith("kvm", KVM_TRIAL_MS);
      chosen = "kvm";
      return qemu;
    } catch (err) {
      const qemu = await bootWith("emulation", BOOT_MS);
      if (chosen === "auto") {
        log.warn({ err }, "KVM does not work here, so microVMs are emulated.");
        chosen = "emulation";
      }
      return qemu;
    }
  };
}

async function boot(hardware: Hardware, ms: number, signal: AbortSignal): Promise<Qemu> {
  signal.throwIfAborted();
  const qemu = launch(hardware);
  signal.addEventListener("abort", qemu.kill);
  const timer = setTimeout(qemu.kill, ms);
  const first = await qemu.receive().catch(() => undefined);
  clearTimeout(timer);
  if (first?.type === "ready") return qemu;
  qemu.kill();
  await qemu.ended;
  throw new Error(`A microVM did not start with ${hardware.accel}: ${qemu.lastWords() || `no word in ${ms} ms`}`);
}
