import { isUtf8 } from "node:buffer";
import { posix } from "node:path";
import iconv from "iconv-lite";
import { isFitPath, MB, type Room, sizeOf, whyTooMuch } from "../workspace.ts";

const ROOT = "/workspace";

/** A job's files, held outside the engine. A folder exists while it has a file. Errors are for the code to catch. */
export class Disk {
  readonly files: Map<string, Buffer>;
  readonly #room: Room;
  /** Room behind files that were appended to, so that adding a line does not copy all the others. */
  readonly #withSpare = new WeakMap<Buffer, Buffer>();
  #bytes: number;

  constructor(files: Map<string, Buffer>, room: Room) {
    this.files = files;
    this.#room = room;
    this.#bytes = sizeOf(files);
  }

  read(given: string): Buffer {
    const content = this.files.get(resolve(given));
    if (!content) throw new Error(`ENOENT: there is no file ${given}`);
    return content;
  }

  write(given: string, content: Buffer): void {
    const path = resolve(given);
    const old = this.files.get(path);
    if (!old && (path === "" || [...this.files.keys()].some((other) => holds(path, other) || holds(other, path))))
      throw new Error(`EEXIST: ${given} would make one name both a file and a folder`);
    const bytes = this.#bytes - (old?.length ?? 0) + content.length;
    const why = whyTooMuch(this.files.size + (old ? 0 : 1), bytes, this.#room);
    // A workspace may be over a limit that has since been lowered.
    if (why && !(old && bytes <= this.#bytes)) throw new Error(`ENOSPC: ${why}`);
    this.files.set(path, content);
    this.#bytes = bytes;
  }

  append(given: string, content: Buffer): void {
    const old = this.files.get(resolve(given));
    if (!old) return void this.write(given, content);
    const length = old.length + content.length;
    let whole = this.#withSpare.get(old);
    if (!whole || whole.length < length) whole = Buffer.concat([old], Math.min(2 * length, length + MB));
    content.copy(whole, old.length);
    const longer = whole.subarray(0, length);
    this.write(given, longer);
    this.#withSpare.set(longer, whole);
  }

  /** A file, or a folder with all that it holds. */
  remove(given: string): void {
    const path = resolve(given);
    for (const [other, { length }] of this.files) {
      if (other !== path && !holds(path, other)) continue;
      this.files.delete(other);
      this.#bytes -= length;
    }
  }

  list(given: string): string[] {
    const folder = resolve(given);
    const inside = [...this.files.keys()].filter((path) => holds(folder, path));
    const depth = folder === "" ? 0 : folder.split("/").length;
    return [...new Set(inside.flatMap((path) => path.split("/")[depth] ?? []))].sort();
  }

  stat(given: string): { size: number; isFile: boolean } | null {
    const path = resolve(given);
    const content = this.files.get(path);
    if (content) return { size: content.length, isFile: true };
    return path === "" || this.list(given).length > 0 ? { size: 0, isFile: false } : null;
  }
}

/** Asked for UTF-8, it gives the text that people see in the file, though Excel or Notepad saved it otherwise. */
export function decode(content: Buffer, encoding: string): string {
  if (!/^utf-?8$/i.test(encoding)) return iconv.decode(content, encoding);
  if (isUtf8(content)) return iconv.decode(content, "utf8");
  return iconv.decode(content, /^(fffe|feff)/.test(content.toString("hex", 0, 2)) ? "utf16" : "windows-1252");
}

export function encode(text: string, encoding: string): Buffer {
  return iconv.encode(text, encoding);
}

function holds(folder: string, path: string): boolean {
  return folder === "" || path.startsWith(`${folder}/`);
}

function resolve(given: string): string {
  const absolute = posix.resolve(ROOT, given.normalize());
  if (absolute === ROOT) return "";
  const path = absolute.slice(ROOT.length + 1);
  if (holds(ROOT, absolute) && isFitPath(path)) return path;
  throw new Error(`EINVAL: ${JSON.stringify(given)} is not a path in the workspace. Use one such as data/out.csv`);
}
