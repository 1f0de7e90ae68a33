import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { getSystemErrorMap } from "node:util";
import { MAX_CONFIG_BYTES } from "@arreio/contract";

export function readConfigFile(file: string): Promise<Buffer> {
  return readFileUpTo(file, MAX_CONFIG_BYTES);
}

/** Reads one byte past the limit at most, which is enough to refuse a file of any size. */
export function readFileUpTo(file: string, maxBytes: number): Promise<Buffer> {
  return buffer(createReadStream(file, { end: maxBytes })).catch((error) => {
    throw new Error(`Cannot read ${file}: ${causeOf(error)}.`);
  });
}

export function causeOf({ errno = 0, message }: NodeJS.ErrnoException): string {
  return getSystemErrorMap().get(errno)?.[1] ?? message;
}
