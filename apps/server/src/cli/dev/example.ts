import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { basename, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { Arreio } from "@arreio/client";
import { metadata, tenantId, userChange, userId } from "@arreio/contract";
import { ADMIN_ROLE, type ConfigDocument, digest, name } from "@arreio/core";
import { type Script, startDatabaseServer, startTranscriber, startWhatsApp } from "@arreio/testkit";
import { z } from "zod";
import { formatPath, parseFields } from "../../issues.ts";
import { ROOT } from "../../root.ts";
import { examine } from "../check.ts";
import { locate } from "../findings.ts";

const CONFIG_FILE = "arreio.yaml";
const SETUP_FILE = "dev.mjs";
/** These come first, from the simplest on. */
const EXAMPLES_IN_ORDER = ["support", "invoicing"];
const DEFAULT_PORTS: Record<string, number> = { "http:": 80, "https:": 443 };
const POSTGRES_PORT = 5432;
/** An admin, so that a folder with nothing but agents can be talked to. */
export const DEFAULT_USER = "dev";

/** What a `dev.mjs` is given, since it cannot import the testkit. */
const STAND_INS = { database: startDatabaseServer, whatsapp: startWhatsApp, transcriber: startTranscriber };

const callable = <Type>() => z.custom<Type>((value) => typeof value === "function", "must be a function");

/** What the default export of a `dev.mjs` gives. */
const setup = z.strictObject({
  services: z
    .array(
      z.url({
        protocol: /^(https?|postgres(ql)?)$/,
        hostname: /^(127\.0\.0\.1|localhost|\[::1\])$/,
        error: "must be a loopback URL",
      }),
    )
    .default([]),
  vars: metadata.default({}),
  secrets: z.record(name, z.string()).default({}),
  users: z.record(userId, userChange).default({ [DEFAULT_USER]: { roles: [ADMIN_ROLE] } }),
  sample: z
    .strictObject({ agent: name.optional(), user: userId.optional(), input: z.string().default("Hello.") })
    .prefault({}),
  script: callable<Script>().optional(),
  ready: callable<(loaded: { url: string; tenant: string; admin: Arreio }) => unknown>().optional(),
  close: callable<() => unknown>().optional(),
});

export interface Example extends z.output<typeof setup> {
  /** Its tenant's. */
  id: string;
  folder: string;
  configText: string;
  config: ConfigDocument;
  /** Of the text of its `dev.mjs`. */
  setupDigest: string;
}

export async function packagedExamples(): Promise<string[]> {
  const examples = join(ROOT, "examples");
  const names = new Set([...EXAMPLES_IN_ORDER, ...(await readdir(examples)).sort()]);
  const folders = [...names].map((folder) => join(examples, folder));
  return folders.filter((folder) => existsSync(join(folder, CONFIG_FILE)));
}

/** Reads a folder, and runs its `dev.mjs`. */
export async function startExample(folder: string): Promise<Example> {
  const found = { ...(await readConfig(join(folder, CONFIG_FILE))), id: tenantOf(folder), folder };
  const setupFile = join(folder, SETUP_FILE);
  if (!existsSync(setupFile)) return { ...found, ...setup.parse({}), setupDigest: "" };
  const given = await blaming(setupFile, () => runSetup(setupFile));
  return { ...found, ...given, setupDigest: digest(await readFile(setupFile, "utf8")) };
}

/** Tells its `dev.mjs` that the server listens and the tenant is loaded. */
export async function announceReady({ id, folder, ready }: Example, url: string, key: string): Promise<void> {
  await blaming(join(folder, SETUP_FILE), async () => ready?.({ url, tenant: id, admin: new Arreio({ url, key }) }));
}

/** The entries of an egress allow list for the example's services: each on its own port, and no other. */
export function serviceAddresses({ services }: Example): string[] {
  return services.map((service) => {
    const { hostname, port, protocol } = new URL(service);
    return `${hostname}:${port || (DEFAULT_PORTS[protocol] ?? POSTGRES_PORT)}`;
  });
}

function blaming<Result>(file: string, work: () => Promise<Result>): Promise<Result> {
  return work().catch((cause) => {
    throw new Error(`${file}: ${cause instanceof Error ? cause.message : cause}`, { cause });
  });
}

async function readConfig(file: string) {
  const { document, text, errors } = await examine(file);
  if (document && text) return { config: document, configText: text };
  const [first] = errors.map((error) => locate(file, error));
  throw new Error(errors.length > 1 ? `${first} (and ${errors.length - 1} more, which arreio check lists)` : first);
}

async function runSetup(file: string) {
  const { default: start } = await import(pathToFileURL(file).href);
  if (typeof start !== "function") throw new Error("its default export must be a function");
  const parsed = parseFields(setup, (await start(STAND_INS)) ?? {});
  if (!parsed.problems) return parsed.data;
  throw new Error(parsed.problems.map(({ path, message }) => `${formatPath(path)}: ${message}`).join("; "));
}

/** `Loja São João` gives `loja-sao-joao`. */
function tenantOf(folder: string): string {
  const folderName = basename(resolve(folder));
  const words = folderName.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const { data, error } = tenantId.safeParse(words.replace(/[^a-z0-9_-]+/g, "-").replace(/^[-_]+|-+$/g, ""));
  if (error) throw new Error(`The folder's name is the tenant's id, and "${folderName}" ${error.issues[0]?.message}.`);
  return data;
}
