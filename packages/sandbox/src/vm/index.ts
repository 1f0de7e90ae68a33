import { type ToolHost, within } from "@arreio/runtime";
import type { Backend, Finished } from "../backend.ts";
import { booter, canOpenKvm } from "./boot.ts";
import { hasImage, imageFolder, missingPrograms } from "./image.ts";
import { JobRun, REQUESTS_AT_ONCE, STOPPED } from "./job.ts";
import { Pool } from "./pool.ts";
import { PackageProxy } from "./proxy.ts";
import { PROGRAMS } from "./qemu.ts";
import { Repositories } from "./repositories.ts";
import type { VmSettings } from "./settings.ts";

export { type VmSettings, vmSettings } from "./settings.ts";

const WAIT_MS = 60_000;
const FULL = "Every machine is busy, so the code was not run. Try again later.";

/** Runs Python and shell code, in a microVM for each session. It starts nothing until the first job. */
export function startVm(host: ToolHost<VmSettings>): Backend & { lacks(): string | undefined } {
  const { settings, log, operatorHttp } = host;
  const image = imageFolder(settings.image, host.dataDir);
  const repositories = new Repositories(settings.repositories);
  const boot = booter(image, settings, log);
  const pool = new Pool(settings, async (life) => {
    const qemu = await boot(life);
    await qemu.send({ type: "relay", ports: repositories.ports, index: repositories.index, atOnce: REQUESTS_AT_ONCE });
    return qemu;
  });

  function lacks(): string | undefined {
    if (process.platform !== "linux") return "The microVM needs a server that runs on Linux.";
    const missing = missingPrograms(PROGRAMS);
    if (missing) return `The microVM needs ${missing} on the server.`;
    if (!hasImage(image))
      return "The microVM has no image. The operator must run `arreio vm build`, or set ARREIO_VM_IMAGE.";
    if (settings.accel === "kvm" && !canOpenKvm()) return "ARREIO_VM_ACCEL is kvm, and the server cannot use /dev/kvm.";
    return undefined;
  }

  return {
    lacks,
    close: () => pool.close(),
    async run(job) {
      const { signal } = job;
      const lack = job.language === "javascript" ? "The microVM runs Python and shell code only." : lacks();
      if (lack) return notRun(lack);
      const lease = await within(WAIT_MS, signal, (waiting) => pool.lease(job, waiting));
      if (!lease) return notRun(signal.aborted ? STOPPED : FULL);

      let run: JobRun | undefined;
      try {
        // A machine that is still starting goes on, and is there for the next job.
        const qemu = await unless(signal, lease.machine);
        if (!qemu || signal.aborted) return notRun(STOPPED);
        run = new JobRun(job, qemu, new PackageProxy(repositories, operatorHttp));
        return await run.finish();
      } catch (err) {
        if (run) throw err;
        log.error({ err }, "A microVM did not start.");
        return notRun("The machine did not start, so the code was not run. The server's log says why.");
      } finally {
        lease.release(run?.isSound ?? true);
      }
    },
  };
}

function notRun(error: string): Finished {
  return { output: "", truncated: false, error };
}

function unless<Result>(signal: AbortSignal, work: Promise<Result>): Promise<Result | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = () => resolve(undefined);
    if (signal.aborted) giveUp();
    signal.addEventListener("abort", giveUp);
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", giveUp));
  });
}
