import { expect, test } from "vitest";
import { Unreadable } from "../src/unreadable.ts";
import { compound, docx, NOISE, PAYSLIP, pdf, picture, typed, xlsx, zip } from "./samples.ts";
import { textOf } from "./support.ts";

const MB = 1024 * 1024;
const half = async (content) => (await content).subarray(0, (await content).length / 2);
const photo = () => picture(PAYSLIP).png().toBuffer();
const converters = () => process.getActiveResourcesInfo().filter((kind) => kind === "ProcessWrap").length;

async function refusal(content, limits?) {
  const error = await textOf(content, limits).catch((error) => error);
  expect(error).toBeInstanceOf(Unreadable);
  return error.message;
}

test.each([
  ["an empty file", () => Buffer.alloc(0), /empty/],
  ["blank text", () => Buffer.from(" \r\n"), /No text/],
  ["a blank picture", () => picture([]).png().toBuffer(), /No text/],
  ["noise", () => NOISE, /damaged, or of a kind.*Send it as PDF/],
  ["a white bitmap", () => Buffer.concat([Buffer.from("BM\x36\0\0\0"), Buffer.alloc(9_000, 255)]), /\.bmp file/],
  ["half a PDF", () => half(pdf([typed(PAYSLIP)])), /damaged/],
  ["half a docx", () => half(docx(PAYSLIP)), /damaged/],
  ["half a photo", () => half(photo()), /damaged/],
  ["a docx with broken XML", () => docx([], { "word/document.xml": "<w:document><w:bo" }), /damaged/],
  [
    "an xlsx that has lost a sheet",
    () => xlsx({ A: [[1]], B: [[2]] }, { parts: { "xl/worksheets/sheet2.xml": "" } }),
    /damaged/,
  ],
  ["a zip", () => zip({ "a.txt": "a" }), /archive/],
  ["a PDF with a password", () => pdf([typed(PAYSLIP)], { locked: true }), /password/],
  ["an Office file with a password", () => compound("EncryptedPackage"), /password/],
  ["an old Office file", () => compound("Workbook"), /Save it as .docx, .xlsx or PDF/],
  ["an iPhone's HEIC", () => Buffer.concat([Buffer.from("\0\0\0\x18ftypheic"), NOISE]), /HEIC.*JPEG/],
])("%s is refused with the reason", async (_, make, reason) => {
  expect(await refusal(make())).toMatch(reason);
});

test.each([
  ["pages", () => pdf(Array(501).fill({})), {}, /limit of 500 pages/],
  ["scanned pages", () => pdf(Array(21).fill({ scan: ["a"] })), {}, /limit of 20 scanned pages/],
  ["a photo's pixels", photo, { pixels: 100_000 }, /limit of 0.1 megapixels/],
  ["a scan's pixels", () => pdf([{ scan: PAYSLIP }]), { pixels: 100_000 }, /limit of 0.1 megapixels/],
  ["unpacked size", () => docx(["a"], { padding: new Uint8Array(3 * MB) }), { unpackedBytes: 2 * MB }, /unpacks.*2 MB/],
  ["text", () => Buffer.alloc(2_000_001, "a "), {}, /limit of 2000000 characters/],
  ["time", photo, { timeMs: 50 }, /limit of 0.05 seconds/],
])("the limit on %s is named when it is passed", async (_, make, limits, reason) => {
  expect(await refusal(make(), limits)).toMatch(reason);
});

test("the limit on memory counts WebAssembly and Buffers, which OCR is made of", async () => {
  const limits = { memoryBytes: 150 * MB };
  expect(await textOf(docx(["small"]), limits)).toBe("small");
  expect(await refusal(photo(), limits)).toMatch(/limit of 150 MB of memory/);
});

test("a signal ends a conversion, and no process outlives one", async () => {
  const stop = new AbortController();
  const reading = textOf(await pdf(Array(20).fill({ scan: PAYSLIP })), {}, stop.signal);
  await expect.poll(converters).toBe(1);
  stop.abort();
  await expect(reading).rejects.toThrow("stopped");
  await expect.poll(converters).toBe(0);
});
