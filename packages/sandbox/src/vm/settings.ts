import { wholeNumber } from "@arreio/runtime";
import { z } from "zod";
import { MB } from "../workspace.ts";
import { parseRepository } from "./repositories.ts";

const MAX_REPOSITORIES = 32;

const repository = z.string().transform((entry, context) => {
  const message = "must be URLs such as https://pypi.org/simple/, with no query, and commas between them";
  return parseRepository(entry) ?? (context.addIssue({ code: "custom", message }) as never);
});

export const vmSettings = z
  .object({
    ARREIO_VM_IMAGE: z.string().optional(),
    ARREIO_VM_ACCEL: z.enum(["auto", "kvm", "emulation"], { error: "must be auto, kvm or emulation" }).default("auto"),
    ARREIO_VM_REPOSITORIES: z
      .string()
      .default("")
      .transform((list) => list.split(",").flatMap((entry) => entry.trim() || []))
      .pipe(z.array(repository).max(MAX_REPOSITORIES, `must have at most ${MAX_REPOSITORIES} entries`)),
    ARREIO_VM_MACHINES: wholeNumber(1, 1024).default(4),
    ARREIO_VM_MACHINES_PER_TENANT: wholeNumber(1, 1024).optional(),
    ARREIO_VM_IDLE_SECONDS: wholeNumber(1, 86_400).default(300),
    ARREIO_VM_MEMORY_MB: wholeNumber(256, 65_536).default(1024),
    ARREIO_VM_DISK_MB: wholeNumber(64, 65_536).default(2048),
  })
  .transform((set) => ({
    image: set.ARREIO_VM_IMAGE,
    accel: set.ARREIO_VM_ACCEL,
    repositories: set.ARREIO_VM_REPOSITORIES,
    machines: set.ARREIO_VM_MACHINES,
    machinesPerTenant: set.ARREIO_VM_MACHINES_PER_TENANT ?? Math.ceil(set.ARREIO_VM_MACHINES / 2),
    idleMs: set.ARREIO_VM_IDLE_SECONDS * 1000,
    memoryBytes: set.ARREIO_VM_MEMORY_MB * MB,
    diskBytes: set.ARREIO_VM_DISK_MB * MB,
  }));

export type VmSettings = z.output<typeof vmSettings>;
