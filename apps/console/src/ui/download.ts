/** Time for the browser to begin saving it. */
const KEEP_MS = 60_000;

export function download(name: string, content: BlobPart): void {
  // Never the file's own type: an address of a user's HTML would run on the console's origin.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), KEEP_MS);
}
