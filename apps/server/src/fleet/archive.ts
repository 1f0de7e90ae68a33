import { once } from "node:events";
import { createReadStream, createWriteStream } from "node:fs";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { newTenant } from "@arreio/contract";
import type { TenantRef } from "@arreio/runtime";
import { BadArchive, type Piece, type Reseal } from "@arreio/store";
import { z } from "zod";
import { capabilities, sealed } from "../capabilities.ts";
import type { Services } from "../services.ts";
import { SecretKey } from "../tenants/keyring.ts";
import { placeIn } from "../tenants/places.ts";

// An archive is lines of JSON, gzipped: a head, the pieces, and an end. Both ways it passes through a file, so that no
// transaction waits for a network.

const FORMAT = 1;
const END = JSON.stringify({ end: true });

const head = z.object({
  arreio: z.literal(FORMAT),
  keyId: z.string(),
  id: newTenant.shape.id,
  vars: newTenant.shape.vars.unwrap(),
  caps: newTenant.shape.limits.unwrap(),
  base: z.string().nullable(),
  baseVersion: z.int32().nullable(),
  schemaVersion: z.int().positive(),
});
const job = z.object({ queue: z.string(), data: z.string(), group: z.string(), due: z.number() });
const piece = z.union([z.object({ table: z.string(), rows: z.array(z.string()) }), z.object({ jobs: z.array(job) })]);

/** What is sealed travels under `transferKey`, so that neither installation learns the other's key. */
export async function exportTenant(
  { store, keyring }: Services,
  tenant: TenantRef,
  transferKey: string,
): Promise<Readable> {
  const transfer = new SecretKey(transferKey);
  const reseal =
    (from: TenantRef): Reseal =>
    (value, place) => {
      const text = keyring.open(value, placeIn(from, place));
      return text === undefined ? undefined : transfer.seal(text, place);
    };

  return withSpool(async (file) => {
    const gzip = createGzip();
    const written = pipeline(gzip, createWriteStream(file));
    const writeLine = (line: string) =>
      new Promise<void>((resolve, reject) => gzip.write(`${line}\n`, (error) => (error ? reject(error) : resolve())));
    const dumped = store.archives
      .export(tenant, { tables: sealed, reseal }, (part) =>
        writeLine(lineOf("id" in part ? { arreio: FORMAT, keyId: transfer.id, ...part } : part)),
      )
      .then(() => writeLine(END))
      .finally(() => gzip.end());
    await Promise.all([dumped, written]);
    await store.admin(tenant, "operator").note("tenant.export", tenant.id);

    // A file that is open outlasts its name.
    const archive = createReadStream(file);
    await once(archive, "open");
    return archive;
  });
}

/** JSON leaves these two as they are, and Node 24 ends a line at them. */
function lineOf(value: object): string {
  return JSON.stringify(value).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029");
}

/** Returns the tenant's id. Throws `BadArchive`, and then nothing of it is kept. */
export function importTenant({ store, keyring }: Services, archive: Readable, transferKey: string): Promise<string> {
  const transfer = new SecretKey(transferKey);
  const reseal =
    (into: TenantRef): Reseal =>
    (value, place) => {
      const text = transfer.open(value, place);
      return text === undefined ? undefined : keyring.seal(text, placeIn(into, place));
    };

  return withSpool(async (file) => {
    await pipeline(archive, createGunzip(), createWriteStream(file)).catch(({ code, message }) => {
      throw /^Z_/.test(code)
        ? new BadArchive(`It is not whole, or not as it was exported: ${message}.`)
        : new Error(message);
    });
    const input = createReadStream(file);
    try {
      const lines = createInterface({ input })[Symbol.asyncIterator]();
      const { arreio: _, keyId, ...tenant } = parseLine(head, (await lines.next()).value);
      if (keyId !== transfer.id) throw new BadArchive("It was exported with another transfer key.");
      const finishers = capabilities.flatMap(({ imported }) => imported ?? []);
      await store.archives.import(
        tenant,
        piecesOf(lines),
        { tables: sealed, reseal, keyId: keyring.current.id },
        finishers,
      );
      return tenant.id;
    } finally {
      input.destroy();
    }
  });
}

async function* piecesOf(lines: AsyncIterable<string>): AsyncGenerator<Piece> {
  for await (const line of lines) {
    if (line === END) return;
    yield parseLine(piece, line);
  }
  throw new BadArchive("It ends too soon.");
}

function parseLine<Schema extends z.ZodType>(schema: Schema, line: string): z.output<Schema> {
  try {
    return schema.parse(JSON.parse(line));
  } catch {
    throw new BadArchive("It is not a tenant's archive, or is of a format that this release does not know.");
  }
}

async function withSpool<Result>(work: (file: string) => Promise<Result>): Promise<Result> {
  const folder = await mkdtemp(join(tmpdir(), "arreio-archive-"));
  return work(join(folder, "archive")).finally(() => rm(folder, { recursive: true, force: true }));
}
