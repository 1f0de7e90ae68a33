import { availableParallelism } from "node:os";
import type { Attachment } from "@arreio/core";
import { type FileText, Pool } from "@arreio/runtime";
import { settingsOf } from "./config.ts";
import { convert } from "./convert.ts";
import type { Job } from "./job.ts";
import { LIMITS } from "./limits.ts";
import { type Reader, Reading } from "./reading.ts";
import { contentOf, keepText, keptText } from "./table.ts";
import { transcribe } from "./transcribe.ts";
import { Unreadable } from "./unreadable.ts";
import { look } from "./vision.ts";

/** One core is left to the server, but one long scan must not hold up every other file. */
const pool = new Pool(
  { running: Math.min(4, Math.max(2, availableParallelism() - 1)), taken: 500, takenByTenant: 100 },
  () => new Unreadable("The server is reading too many files just now. Send it again in a few minutes."),
);

/** A stored file as text, which is kept with it from then on. Nothing, if there is no such file. */
export async function readFile(reader: Reader, id: string): Promise<(Attachment & FileText) | undefined> {
  const { tenant, signal } = reader;
  const file = await tenant.transaction((tx) => keptText(tx, id));
  if (!file) return undefined;
  if (file.text !== null) return { ...file, text: file.text };

  const reading = new Reading(reader);
  const about = { id, name: file.name };
  try {
    const text = (await textOf(reader, reading, id)).replaceAll("\0", "").toWellFormed();
    // What OCR made of it while the vision model was down is not the last word.
    if (reading.notes.cause === undefined) await tenant.transaction((tx) => keepText(tx, id, text));
    return { ...about, ...reading.notes, text };
  } catch (error) {
    if (signal.aborted) return { ...about, ...reading.notes, error: "Reading it was stopped." };
    if (!(error instanceof Unreadable)) throw error;
    return { ...about, ...reading.notes, error: error.message, cause: error.cause ?? reading.notes.cause };
  }
}

async function textOf({ tenant, signal }: Reader, reading: Reading, id: string): Promise<string> {
  const { vision, transcription } = settingsOf(tenant.config);
  const load = async () => {
    const content = await tenant.transaction((tx) => contentOf(tx, id));
    if (content) return content;
    throw new Unreadable("It has been deleted.");
  };
  // A file is loaded only when its turn comes, so the queue holds no content.
  const run = (pictures: Job["pictures"]) =>
    pool.run(tenant.uid, signal, async () => convert({ content: await load(), limits: LIMITS, pictures }, signal));

  let converted = await run(vision ? "return" : "ocr");
  if (vision && "pieces" in converted) {
    const seen = await look(reading, vision.model, converted.pieces);
    converted = seen ? { pieces: seen } : await run("ocr");
  }
  if ("pieces" in converted) return converted.pieces.join("");

  if (!transcription) {
    const cause = "The config has no files.transcription.";
    throw new Unreadable("It is audio, which cannot be listened to here. Send the message as text.", { cause });
  }
  const audio = new File([await load()], `audio.${converted.audio}`);
  return transcribe({ tenant, signal }, reading, transcription, audio);
}
