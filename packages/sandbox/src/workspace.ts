import type { Limits, Workspace } from "./backend.ts";

/** What Linux allows, since both back ends share a session's files. */
const MAX_NAME_BYTES = 255;
const MAX_PATH_BYTES = 1024;

export const MB = 1024 * 1024;

export type Room = Pick<Limits, "workspaceBytes" | "workspaceFiles">;

/** Relative, with no detours, and with nothing that a text column or a download's name cannot hold. */
export function isFitPath(path: string): boolean {
  const isFitName = (name: string) => !/^\.{0,2}$/.test(name) && Buffer.byteLength(name) <= MAX_NAME_BYTES;
  return (
    Buffer.byteLength(path) <= MAX_PATH_BYTES &&
    !/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}\\]/u.test(path) &&
    path.split("/").every(isFitName)
  );
}

export function sizeOf(workspace: Workspace): number {
  return [...workspace.values()].reduce((sum, { length }) => sum + length, 0);
}

/** Why so many files, of so many bytes in all, cannot be kept, if they cannot. */
export function whyTooMuch(files: number, bytes: number, { workspaceFiles, workspaceBytes }: Room): string | undefined {
  if (files > workspaceFiles) return `The workspace can hold at most ${workspaceFiles} files.`;
  if (bytes > workspaceBytes) return `The workspace can hold at most ${Math.round(workspaceBytes / MB)} MB.`;
  return undefined;
}

export interface Changes {
  written: Workspace;
  removed: string[];
}

export function changesBetween(before: Workspace, after: Workspace): Changes {
  return {
    written: new Map([...after].filter(([path, content]) => !before.get(path)?.equals(content))),
    removed: [...before.keys()].filter((path) => !after.has(path)),
  };
}
