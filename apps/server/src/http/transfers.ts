import { createHash } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { fitTransfer, invalidField, Refusal, type Transfer } from "@arreio/runtime";
import { Busboy, type BusboyHeaders } from "@fastify/busboy";
import contentDisposition from "content-disposition";
import type { FastifyReply, FastifyRequest } from "fastify";
import { z } from "zod";
import type { App } from "./access.ts";

const FIELD = "file";
const FORM = "multipart/form-data";
const BYTES = "application/octet-stream";
/** Room in a form for its boundaries, its headers and any other fields, which are ignored. */
const FORM_OVERHEAD_BYTES = 64 * 1024;

const binary = z.string().meta({ format: "binary" });
export const UPLOAD_SCHEMA = { consumes: [FORM], documentedBody: z.object({ [FIELD]: binary }) };
export const DOWNLOAD_RESPONSE = { content: { [BYTES]: { schema: binary } } };

/** Has the routes of `scope` take a form with one file, and no other kind of body. */
export function parseUploads(scope: App, maxBytes: number): App {
  scope.removeAllContentTypeParsers();
  scope.addContentTypeParser(FORM, (request: FastifyRequest, body: IncomingMessage) =>
    // A refusal that is thrown here closes the connection, and a client that is still sending then misses it.
    readForm(request, body, maxBytes).catch((error) => {
      body.unpipe().resume();
      return error instanceof Refusal ? error : new Refusal(400, "invalid_multipart", `The body is not valid ${FORM}.`);
    }),
  );
  scope.addContentTypeParser(
    "*",
    async () => new Refusal(415, "unsupported_media_type", `Send the file as ${FORM}, in the field ${FIELD}.`),
  );
  return scope;
}

export function requireUpload(body: unknown): Transfer {
  if (body instanceof Refusal) throw body;
  if (body) return body as Transfer;
  throw invalidField(FIELD, `is required: send a file, with a file name, as ${FORM}`);
}

/** What tells one upload from another. The form's bytes would not do, since each attempt has a new boundary. */
export function fingerprint({ name, content }: Transfer): string[] {
  return [name, createHash("sha256").update(content).digest("hex")];
}

/** Never under the type that its sender gave, by which a browser might run it. */
export function sendDownload(reply: FastifyReply, { name, content }: Transfer): FastifyReply {
  return reply
    .headers({
      "content-type": BYTES,
      "content-disposition": contentDisposition(name, { fallback: name.replace(/[^\w .()-]/g, "_") }),
      "content-security-policy": "default-src 'none'; sandbox",
      "x-content-type-options": "nosniff",
      "cache-control": "private, no-store",
    })
    .send(content);
}

function readForm({ headers }: FastifyRequest, body: IncomingMessage, maxBytes: number): Promise<Transfer | undefined> {
  const tooLarge = () => new Refusal(413, "body_too_large", `The file is larger than the limit of ${maxBytes} bytes.`);
  const maxFormBytes = maxBytes + FORM_OVERHEAD_BYTES;

  return new Promise((resolve, reject) => {
    if (Number(headers["content-length"]) > maxFormBytes) throw tooLarge();
    const form = new Busboy({ headers: headers as BusboyHeaders, limits: { fileSize: maxBytes } });
    const chunks: Buffer[] = [];
    let about: Omit<Transfer, "content"> | undefined;
    let received = 0;

    form.on("file", (field, file, name, _encoding, type) => {
      file.on("error", reject);
      if (field !== FIELD) return void file.resume();
      if (about) return reject(invalidField(FIELD, "must be one file: upload each in a request of its own"));
      about = { name: name ?? "", type };
      file.on("data", (chunk) => chunks.push(chunk)).on("limit", () => reject(tooLarge()));
    });
    form
      .on("error", reject)
      .on("finish", () => resolve(about && fitTransfer({ ...about, content: Buffer.concat(chunks) })));
    body.on("error", reject).on("data", ({ length }) => {
      received += length;
      if (received > maxFormBytes) reject(tooLarge());
    });
    body.pipe(form);
  });
}
