import type { Limits, Workspace } from "../backend.ts";
import { isFitPath, whyTooMuch } from "../workspace.ts";
import { type Channel, GuestFault } from "./protocol.ts";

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
    if (frame.type === "file") bytes += frame.size;
    const excess = whyTooMuch(workspace.size + skipped.length + 1, bytes, limits);
    if (excess) return abandon(channel, excess);
    const { path } = frame;
    if (frame.type === "skipped") {
      skipped.push(path);
      continue;
    }
    const content = await receiveBytes(channel, frame.size);
    if (!isFitPath(path)) {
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
