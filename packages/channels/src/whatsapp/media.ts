import { MAX_FILE_BYTES } from "@arreio/contract";
import { z } from "zod";
import { TOO_LARGE, type Vendor } from "../vendor.ts";
import { callGraph, type Failed, request } from "./graph.ts";
import type { WhatsApp } from "./shapes.ts";

const UNAVAILABLE = "WhatsApp did not hand it over.";

const located = z.object({ url: z.url(), mime_type: z.string().catch(""), file_size: z.coerce.number().catch(0) });

/** A file's address lasts five minutes, so each attempt asks for it afresh. */
export const download: Vendor<WhatsApp>["download"] = async ({ id, name }, link) => {
  const failed = ({ failure }: Failed) => ({ error: UNAVAILABLE, passing: failure.kind === "passing" });
  const answer = await callGraph(
    link,
    `${encodeURIComponent(id.toWellFormed())}?phone_number_id=${link.settings.phoneNumberId}`,
  );
  if ("failure" in answer) return failed(answer);
  const file = located.safeParse(answer.json).data;
  if (!file) return { error: UNAVAILABLE };
  if (file.file_size > MAX_FILE_BYTES) return TOO_LARGE;

  const got = await request(link, new URL(file.url), MAX_FILE_BYTES);
  if ("failure" in got) return failed(got);
  if (got.status !== 200) return { error: UNAVAILABLE, passing: true };
  return got.bytes ? { name, type: file.mime_type.replace(/;.*/s, ""), content: got.bytes } : TOO_LARGE;
};
