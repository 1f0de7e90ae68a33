import type { Transfer } from "./ports/tenant.ts";

const MAX_NAME_CHARS = 255;
/** Controls and line breaks, and the marks that reverse text to disguise an extension. */
const UNFIT_FOR_A_NAME = /[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
const FOLDERS = /^.*[/\\]/s;
const MEDIA_TYPE = /^[\w.+-]{1,100}\/[\w.+-]{1,100}$/;

/** Makes what a sender said of a file fit to store. A long name keeps its end, where the extension is. */
export function fitTransfer({ name, type, content }: Transfer): Transfer {
  const line = name.replace(FOLDERS, "").normalize().replace(UNFIT_FOR_A_NAME, "").trim().slice(-MAX_NAME_CHARS);
  return {
    name: line.toWellFormed() || "file",
    type: MEDIA_TYPE.test(type) ? type : "application/octet-stream",
    content,
  };
}
