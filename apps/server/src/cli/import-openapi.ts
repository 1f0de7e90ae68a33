import { writeFile } from "node:fs/promises";
import { importOpenApi, MAX_SPEC_MB } from "@arreio/tools/openapi";
import { Toolbox } from "../tools/toolbox.ts";
import { causeOf, readFileUpTo } from "./config-file.ts";
import { oneLine } from "./output.ts";

interface Options {
  baseUrl?: string;
  tag?: string[];
  operation?: string[];
  prefix?: string;
  output?: string;
}

export async function importSpec(file: string, { tag, operation, output, ...options }: Options): Promise<void> {
  const { yaml, notes, imported, skipped } = importOpenApi(file, await readFileUpTo(file, MAX_SPEC_MB * 1024 * 1024), {
    ...options,
    tags: tag,
    operations: operation,
    reserved: Object.keys(new Toolbox({}).provided),
  });
  // Before the notes, which are about a file that would not be there.
  if (imported > 0 && output !== undefined) {
    await writeFile(output, yaml, { flag: "wx" }).catch((error) => {
      throw new Error(`Cannot write ${output}: ${causeOf(error)}.`);
    });
  }
  for (const note of notes) console.error(oneLine(note));
  if (imported === 0) throw new Error(`${file} has no operation that can be imported.`);
  if (output === undefined) process.stdout.write(yaml);
  console.error(`Imported ${imported} of ${imported + skipped} operations.`);
}
