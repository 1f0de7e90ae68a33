import { parse, stringify } from "yaml";

export const toYaml = (value: unknown, sortMapEntries = false) =>
  stringify(value, { sortMapEntries, lineWidth: 0, aliasDuplicateObjects: false });

/** As the server reads it. */
export const fromYaml = (text: string) => parse(text, { merge: true, stringKeys: true });
