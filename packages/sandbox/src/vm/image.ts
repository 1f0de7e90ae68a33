import { accessSync, constants, existsSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

export const IMAGE_FILES = { kernel: "kernel", initrd: "initrd", root: "root.squashfs" };

/** The bundle has these beside it. */
export function guestFile(name: "vm-agent.py" | "vm-image.sh"): string {
  return fileURLToPath(new URL(import.meta.url.endsWith(".ts") ? `guest/${name}` : name, import.meta.url));
}

export function imageFolder(named: string | undefined, dataDir: string): string {
  return resolve(named ?? join(dataDir, "vm"));
}

export function hasImage(folder: string): boolean {
  return Object.values(IMAGE_FILES).every((name) => existsSync(join(folder, name)));
}

/** Names those of `programs` that are not on the PATH, each with the Debian package that has it. */
export function missingPrograms(programs: Record<string, string>): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const missing = Object.entries(programs)
    .filter(([program]) => !folders.some((folder) => isAllowed(join(folder, program), constants.X_OK)))
    .map(([program, from]) => `${program} (Debian's package ${from})`);
  return missing.length > 0 ? missing.join(" and ") : undefined;
}

export function isAllowed(path: string, mode: number): boolean {
  try {
    accessSync(path, mode);
    return true;
  } catch {
    return false;
  }
}
