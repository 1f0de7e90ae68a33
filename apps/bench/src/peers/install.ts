// The peers' package lies outside the workspace, so that only a benchmark that needs it installs it.
import { execFile } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { copyFile } from "node:fs/promises";
import { promisify } from "node:util";
import { z } from "zod";
import { built } from "../lab.ts";

const INSTALL_TIMEOUT_MS = 600_000;

const Manifest = z.object({
  engines: z.object({ node: z.string().regex(/^>=[\d.]+$/) }),
  dependencies: z.record(z.string(), z.string()),
});

export function peerFile(path: string): string {
  return built(`../peers/${path}`);
}

export function readManifest() {
  return Manifest.parse(JSON.parse(readFileSync(peerFile("package.json"), "utf8")));
}

export function requireNode(range: string, version: string): void {
  const least = range.replace(">=", "");
  if (version.localeCompare(least, "en", { numeric: true }) >= 0) return;
  throw new Error(`The peers need Node ${least} or later, and this is Node ${version}.`);
}

let installing: Promise<void> | undefined;

export function installPeers(): Promise<void> {
  installing ??= install();
  return installing;
}

async function install(): Promise<void> {
  requireNode(readManifest().engines.node, process.versions.node);
  const wanted = peerFile("package-lock.json");
  const installed = peerFile("node_modules/.installed-lock.json");
  if (existsSync(installed) && readFileSync(installed).equals(readFileSync(wanted))) return;

  console.error("Installing the peers.");
  await promisify(execFile)("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], {
    cwd: peerFile(""),
    timeout: INSTALL_TIMEOUT_MS,
  });
  await copyFile(wanted, installed);
}
