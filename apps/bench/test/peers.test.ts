import { readFileSync } from "node:fs";
import { startTarget } from "@arreio/testkit";
import { expect, onTestFinished, test, vi } from "vitest";
import { peerSession } from "../src/peers/client.ts";
import { requireNode } from "../src/peers/install.ts";

test("the peers are pinned as they are locked, and to no registry", () => {
  const [manifest, lock] = ["package.json", "package-lock.json"].map((name) =>
    readFileSync(new URL(`../peers/${name}`, import.meta.url), "utf8"),
  );
  const { packages } = JSON.parse(lock);
  const { dependencies } = JSON.parse(manifest);
  const locked = Object.keys(dependencies).map((name) => [name, packages[`node_modules/${name}`].version]);
  expect(dependencies).toEqual(Object.fromEntries(locked));
  expect(lock).not.toContain('"resolved"');
});

test("a Node that is too old for the peers is named", () => {
  for (const version of ["20.20.2", "22.9.0"]) {
    expect(() => requireNode(">=22.13", version)).toThrow(`need Node 22.13 or later, and this is Node ${version}`);
  }
  for (const version of ["22.13.0", "24.0.0"]) expect(() => requireNode(">=22.13", version)).not.toThrow();
});

async function read(events, onText?) {
  const body = events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
  const peer = await startTarget(() => ({ body }));
  onTestFinished(() => peer.close());
  return peerSession(peer.url, "user")("say", { input: "Hello." }, onText);
}

const text = (delta) => ({ type: "text-delta", delta });

test("only a piece of text counts as a peer's first token", async () => {
  const onText = vi.fn();
  const { text: answer } = await read([{ type: "start" }, text(""), text("a"), text("b"), { type: "finish" }], onText);
  expect([answer, onText.mock.calls.length]).toEqual(["ab", 2]);
});

test("a peer's turn that fails or breaks off is no answer", async () => {
  await expect(read([text("a")])).rejects.toThrow("did not finish");
  await expect(read([{ type: "error", errorText: "No." }, { type: "finish" }])).rejects.toThrow("No.");
});
