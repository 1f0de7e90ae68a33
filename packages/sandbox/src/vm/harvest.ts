import type { Limits, Workspace } from "../backend.ts";
import { type Channel, GuestFault } from "./protocol.ts";

const MAX_PATH_BYTES = 1024;
const MAX_NAME_BYTES = 255;

/** `excess` names the limit that the files passed. */
export type Harvest = { workspace: Workspace; skipped: string[] } | { excess: string };

/** Takes a job's files from the guest, as bytes under checked names. They never touch the host's file system. */
export async function harvest(channel: Channel, limits: Limits): Promise<Harvest> {
  const workspace = new Map<string, Buffer>();
  const folders = new Set<string>();
  const skipped: string[] = [];
  let bytes = 0;
  for (let frame = await channel.receive(); frame.type !== "done"; frame = await channel.receive()) {
    if (frame.type !== "file" && frame.type !== "skipped") throw new GuestFault("it sent a frame out of turn");
    if (workspace.size + skipped.length >= limits.workspaceFiles) {
      return abandon(channel, `${limits.workspaceFiles} files`);
    }
    const { path } = frame;
    if (frame.type === "skipped") {
      skipped.push(path);
      continue;
    }
    bytes += frame.size;
    if (bytes > limits.workspaceBytes) return abandon(channel, `${limits.workspaceBytes} bytes`);
    const content = await receiveBytes(channel, frame.size);
    if (!isPlain(path)) {
      skipped.push(path);
      continue;
    }
    const parents = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
    if (workspace.has(path) || folders.has(path) || parents.some((parent) => workspace.has(parent))) {
      throw new GuestFault("it gave one path to two things");
    }
    for (const parent of parents) folders.add(parent);
    workspace.set(path, content);
  }
  return { workspace, skipped };
}

async function receiveBytes(channel: Channel, size: number): Promise<Buffer> {
  const content = Buffer.alloc(size);
  for (let filled = 0; filled < size; ) {
    const { type, body } = await channel.receive();
    if (type !== "data" || filled + body.length > size) throw new GuestFault("it misstated the size of a file");
    filled += body.copy(content, filled);
  }
  return content;
}

async function abandon(channel: Channel, excess: string): Promise<Harvest> {
  void channel.send({ type: "stop" });
  await skipToDone(channel);
  return { excess };
}

/** Bounded by the job's deadline. */
export async function skipToDone(channel: Channel): Promise<void> {
  while ((await channel.receive()).type !== "done");
}

function isPlain(path: string): boolean {
  const isName = (name: string) => !/^\.{0,2}$/.test(name) && Buffer.byteLength(name) <= MAX_NAME_BYTES;
  return (
    Buffer.byteLength(path) <= MAX_PATH_BYTES &&
    !/[\\\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/u.test(path) &&
    path.split("/").every(isName)
  );
}
