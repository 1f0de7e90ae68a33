import { isNode, isPair, type Range, type YAMLMap, type YAMLSeq } from "yaml";

/** A file's text to edit, and a way to give that back its byte order mark and its kind of line ends. */
export function editable(bytes: Buffer): { source: string; restore(source: string): string } {
  const before = bytes.toString();
  const bom = before.startsWith("\ufeff") ? "\ufeff" : "";
  return {
    source: before.slice(bom.length).replaceAll("\r\n", "\n"),
    restore: (source) => bom + (before.includes("\r\n") ? source.replaceAll("\n", "\r\n") : source),
  };
}

/** `parts` are the entries of a collection in brackets, and the lines of any other. */
export function append(source: string, { flow, items, range }: YAMLMap | YAMLSeq, parts: string[]): string {
  const [start, end] = range as Range;
  const insert = (at: number, text: string) => source.slice(0, at) + text + source.slice(at);
  if (flow) {
    const last = items.at(-1);
    const node = isPair(last) ? (last.value ?? last.key) : last;
    return isNode(node)
      ? insert((node.range as Range)[1], `, ${parts.join(", ")}`)
      : insert(start + 1, parts.join(", "));
  }
  const indent = " ".repeat(start - source.lastIndexOf("\n", start) - 1);
  const lines = parts.map((line) => `${indent}${line}\n`).join("");
  return insert(end, source[end - 1] === "\n" ? lines : `\n${lines}`);
}
