import { ArreioError } from "@arreio/client";
import { InvalidConfig } from "../config/document.ts";
import { readConfigSource } from "./config-source.ts";
import { connect } from "./connect.ts";
import { locateNote, reportInvalid } from "./findings.ts";
import { type Reporting, report } from "./output.ts";

export async function apply(file: string, options: Reporting): Promise<void> {
  try {
    const { text, notes, place } = await readConfigSource(file);
    const applied = await connect("the tenant's admin key")
      .config.apply(text)
      .catch((error) => {
        throw error instanceof ArreioError && error.problem.errors
          ? new InvalidConfig(error.problem.errors.map(place))
          : error;
      });
    report(options, { ...applied, ...(notes.length > 0 && { notes }) }, [
      ...notes.map((note) => locateNote(file, note)),
      `${file} is the tenant's config, at version ${applied.version}.`,
    ]);
  } catch (error) {
    reportInvalid(file, error, options);
  }
}
