import { resolve } from "node:path";
import { buildImage, imageFolder } from "@arreio/sandbox/vm-build";
import { readStorageSettings } from "../settings.ts";
import { type Reporting, report } from "./output.ts";
import { stopRequested } from "./signals.ts";

interface Options extends Reporting {
  mirror?: string;
  suite?: string;
  include?: string;
}

export async function buildVm(named: string | undefined, options: Options): Promise<void> {
  const { mirror, suite, include = "" } = options;
  const usual = imageFolder(process.env.ARREIO_VM_IMAGE?.trim() || undefined, readStorageSettings(process.env).dataDir);
  const folder = resolve(named ?? usual);
  const packages = include.split(",").flatMap((name) => name.trim() || []);
  const stop = new AbortController();
  stopRequested().then(() => stop.abort(new Error("The build was stopped.")));

  await buildImage({ folder, mirror, suite, packages, signal: stop.signal });
  report(options, { image: folder }, [
    `The image is in ${folder}.`,
    ...(folder === usual ? [] : ["Set ARREIO_VM_IMAGE to that for the server."]),
  ]);
}
