import { type ToolHost, unlessAborted, within } from "@arreio/runtime";
import { type Backend, NotRun } from "../backend.ts";
import { STOPPED } from "../endings.ts";
import { booter, canOpenKvm } from "./boot.ts";
import { hasImage, imageFolder, missingPrograms } from "./image.ts";
import { JobRun, REQUESTS_AT_ONCE } from "./job.ts";
import { Machines } from "./machines.ts";
import { PackageProxy } from "./proxy.ts";
import { PROGRAMS } from "./qemu.ts";
import { Repositories } from "./repositories.ts";
import type { VmSettings } from "./settings.ts";

const WAIT_MS = 60_000;
const FULL = "Every machine is busy, so the code was not run. Try again later.";
const NO_START = "The machine did not start, so the code was not run. The server's log says why.";

/** Runs Python and shell code, in a microVM for each session. It starts nothing until the first job. */
export function startVm(host: ToolHost<VmSettings>): Backend {
  const { settings, log, operatorHttp } = host;
  const image = imageFolder(settings.image, host.dataDir);
  const repositories = new Repositories(settings.repositories);
  const boot = booter(image, settings, log);
  const machines = new Machines(settings, async (life) => {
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
    close: () => machines.close(),
    async inTurn(owner, signal, work) {
      const lack = lacks();
      if (lack) throw new NotRun(lack);
      const lease = await within(WAIT_MS, signal, (waiting) => machines.lease(owner, waiting));
      if (!lease) throw new NotRun(signal.aborted ? STOPPED : FULL);

      let run: JobRun | undefined;
      try {
        // A machine that is still starting goes on, and is there for the next job.
        const qemu = await unlessAborted(lease.machine, signal, () => undefined).catch((err) => {
          log.error({ err }, "A microVM did not start.");
          throw new NotRun(NO_START);
        });
        if (!qemu) throw new NotRun(STOPPED);
        return await work((job) => {
          run = new JobRun(job, qemu, new PackageProxy(repositories, operatorHttp));
          return run.finish();
        });
      } finally {
        lease.release(run?.isSound ?? true);
      }
    },
  };
}
