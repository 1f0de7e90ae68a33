import { type Json, parseExactJson } from "@arreio/core";
import { parse as parseArray } from "postgres-array";

type Reader = (text: string) => Json;

const asText: Reader = (text) => text;
const asBoolean: Reader = (text) => text === "t";
const asInteger: Reader = (text) => (Number.isSafeInteger(Number(text)) ? Number(text) : text);
const asFloat: Reader = (text) => (Number.isFinite(Number(text)) ? Number(text) : text);
const asJson: Reader = (text) => {
  const value = parseExactJson(text);
  return value === undefined ? text : value;
};

/** The ids of each type and of its array, which are the same in every Postgres. */
const TYPES: Record<string, [number, number, Reader]> = {
  bool: [16, 1000, asBoolean],
  int2: [21, 1005, asInteger],
  int4: [23, 1007, asInteger],
  int8: [20, 1016, asInteger],
  float4: [700, 1021, asFloat],
  float8: [701, 1022, asFloat],
  json: [114, 199, asJson],
  jsonb: [3802, 3807, asJson],
  numeric: [1700, 1231, asText],
  text: [25, 1009, asText],
  varchar: [1043, 1015, asText],
  bpchar: [1042, 1014, asText],
  uuid: [2950, 2951, asText],
  date: [1082, 1182, asText],
  time: [1083, 1183, asText],
  timestamp: [1114, 1115, asText],
  timestamptz: [1184, 1185, asText],
  interval: [1186, 1187, asText],
};
/** Postgres's own limit. */
const TOO_MANY_DIMENSIONS = /^(\[.*?=)?\{{7}/;

const READERS = new Map(
  Object.values(TYPES).flatMap(([type, array, read]): [number, Reader][] => [
    [type, read],
    [array, (text) => (TOO_MANY_DIMENSIONS.test(text) ? text : parseArray(text, read))],
  ]),
);

/** A value as JSON where that loses nothing, and otherwise as Postgres printed it. */
export function cellOf(type: number, text: string | null): Json {
  return text === null ? null : (READERS.get(type) ?? asText)(text);
}
