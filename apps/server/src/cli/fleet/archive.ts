import { openAsBlob } from "node:fs";
import { access, open, rm } from "node:fs/promises";
import { pipeline } from "node:stream/promises";
import { causeOf } from "../config-file.ts";
import { connect } from "../connect.ts";
import { type Reporting, report } from "../output.ts";

export async function exportTenant(id: string, file: string, options: Reporting): Promise<void> {
  const [{ tenants }, key] = [connect("the operator's key"), transferKey()];
  const output = await open(file, "wx", 0o600).catch((error) => {
    throw new Error(`Cannot write ${file}: ${causeOf(error)}.`);
  });
  try {
    const { body } = await tenants.export(id, key);
    await pipeline(body ?? [], output.createWriteStream());
  } catch (error) {
    await rm(file);
    throw error;
  }
  report(options, { id, file }, [
    `Wrote ${id} to ${file}. Keep it suspended here, or delete it, before you resume it elsewhere.`,
  ]);
}

export async function importTenant(file: string, options: Reporting): Promise<void> {
  const [{ tenants }, key] = [connect("the operator's key"), transferKey()];
  await access(file).catch((error) => {
    throw new Error(`Cannot read ${file}: ${causeOf(error)}.`);
  });
  const { id } = await tenants.import(await openAsBlob(file), key);
  report(options, { id }, [`Imported ${id}. It is suspended until you run: arreio tenant resume ${id}`]);
}

function transferKey(): string {
  const key = process.env.ARREIO_TRANSFER_KEY?.trim() ?? "";
  if (/^[ -~]+$/.test(key)) return key;
  throw new Error(
    "Set ARREIO_TRANSFER_KEY to the same random characters for an export and its import (openssl rand -hex 32).",
  );
}
