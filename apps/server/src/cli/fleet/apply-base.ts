import type { Arreio } from "@arreio/client";
import type { JsonObject } from "@arreio/core";
import { readDocument } from "../../config/document.ts";
import { readConfigSource, rethrowPlaced } from "../config-source.ts";
import { connect } from "../connect.ts";
import { summaryOf } from "../explain/replay-summary.ts";
import { reportInvalid } from "../findings.ts";
import { type Outline, print } from "../outline.ts";
import { type Reporting, report } from "../output.ts";
import { parseTime } from "../times.ts";
import { count } from "../words.ts";
import { advance, evacuate, type Pace, type Part, retreat, validate } from "./rollout.ts";

const MAX_LISTED_KEYS = 5;

type Options = Reporting &
  Pace & { base: string; tenants?: string; dryRun?: boolean; since?: string; skipInvalid?: boolean; rollback?: number };

/** `newest` is the base's version as things stand, or 0. */
type Candidate = { config: JsonObject; newest: number };

export async function applyBase(file: string | undefined, options: Options): Promise<void> {
  if (file !== undefined && options.rollback !== undefined) throw new Error("Give a file or --rollback, and not both.");
  const client = connect("the operator's key");
  try {
    const candidate =
      file === undefined ? await storedVersion(client, options) : await checkedFile(client, file, options);
    const { ok, version, parts, verdict } = await rollOut(client, candidate, options);
    if (options.json) report(options, { ok, base: options.base, version, verdict, tenants: parts }, []);
    else print([...parts.map(outlineOf), verdict]);
    process.exitCode = ok ? 0 : 1;
  } catch (error) {
    reportInvalid(`${file}`, error, options);
  }
}

async function checkedFile({ bases }: Arreio, file: string, { base }: Options): Promise<Candidate> {
  const { text, place } = await readConfigSource(file);
  const { version } = await bases.put(base, text, { dryRun: true }).catch(rethrowPlaced(place));
  return { config: readDocument(Buffer.from(text)).value, newest: version };
}

async function storedVersion({ bases }: Arreio, { base, rollback }: Options): Promise<Candidate> {
  const newest = await bases.get(base);
  const { config } = rollback === undefined ? newest : await bases.version(base, rollback);
  return { config: config as JsonObject, newest: newest.version };
}

async function rollOut(client: Arreio, { config, newest }: Candidate, options: Options) {
  const { base: name, dryRun, since = parseTime("7d") } = options;
  const parts = await validate(
    client,
    await chosenTenants(client, options),
    { name, config },
    dryRun ? since : undefined,
  );
  const valid = parts.filter(({ status }) => status === "valid");
  const tally = `It is valid for ${valid.length} of ${count(parts.length, "tenant")}.`;
  const isStopped = valid.length < parts.length && !options.skipInvalid;
  if (dryRun || isStopped) return { ok: !isStopped, version: newest, parts, verdict: `${tally} Nothing was changed.` };

  const { version } = await client.bases.put(name, config, { ifVersion: newest });
  const stored = `${name} is at version ${version}.`;
  if (options.tenants === undefined)
    return { ok: true, version, parts, verdict: `${stored} New tenants start on it. Move the others with --tenants.` };

  const why = await advance(client, valid, { name, version }, options);
  const moved = valid.filter(({ status }) => status === "moved");
  const [from] = moved.flatMap(({ move }) => (move?.before.base?.name === name ? move.before.base.version : []));
  if (why === undefined) {
    const undo = from ? ` To go back: arreio apply --base ${name} --rollback ${from} --tenants ${options.tenants}` : "";
    return { ok: true, version, parts, verdict: `${stored} Moved ${count(moved.length, "tenant")}.${undo}` };
  }

  await retreat(client, valid);
  // A version that was stored beforehand is itself the newest, so the one to restore is where the tenants came from.
  const earlier = version === newest ? from : newest;
  if (!earlier) return { ok: false, version, parts, verdict: `${why} The tenants were taken back. ${stored}` };
  const restored = await restore(client, name, earlier, version);
  if (restored !== version) await evacuate(client, parts, version, { name, version: restored });
  const verdict = `${why} The rollout was taken back, and version ${restored} of ${name} is as ${earlier} was.`;
  return { ok: false, version: restored, parts, verdict };
}

/** Makes what `earlier` holds the newest version again, so that no new tenant starts on the one that was taken back. */
async function restore({ bases }: Arreio, name: string, earlier: number, takenBack: number): Promise<number> {
  const { config } = await bases.version(name, earlier);
  return (await bases.put(name, config, { ifVersion: takenBack })).version;
}

/** With none named, the base's own are still checked. */
async function chosenTenants(client: Arreio, { base, tenants = "all" }: Options): Promise<string[]> {
  if (tenants !== "all") return [...new Set(tenants.split(/[\s,]+/).filter(Boolean))];
  const ids: string[] = [];
  for await (const { id } of client.tenants.list({ base })) ids.push(id);
  return ids;
}

function outlineOf({ tenant, status, changed = [], overridden = [], problems = [], replay }: Part): Outline {
  return {
    line: `${tenant}: ${status.replace("_", " ")}${changed.length > 0 ? `; changes ${listed(changed)}` : ""}`,
    under: [
      overridden.length > 0 && `Keeps its own ${listed(overridden)}`,
      ...problems,
      ...(replay && replay.runs > 0 ? summaryOf(replay, true).filter(Boolean) : []),
    ],
  };
}

function listed(keys: string[]): string {
  const more = keys.length - MAX_LISTED_KEYS;
  return keys.slice(0, MAX_LISTED_KEYS).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
