import { readdirSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { api } from "./support/api.ts";
import { restore } from "./support/release.ts";
import { useWorld } from "./support/world.ts";

const world = useWorld({}, { inProcess: false });
const RELEASED = new URL("released/", import.meta.url);

test.each(readdirSync(RELEASED).filter((file) => file.endsWith(".json")))(
  "the runs of %s can be found by tool, traced and replayed",
  async (file) => {
    const release = JSON.parse(readFileSync(new URL(file, RELEASED), "utf8"));
    await restore(world.env, release, (row) => row);
    await world.start();
    onTestFinished(async () => {
      await world.operator.delete(`/tenants/${release.id}`);
      await world.server.close();
      world.server = undefined;
    });
    const admin = api(() => world.url, release.adminKey);

    for (const [input, tool] of [
      ["Where is it?", "get_order"],
      ["Refund it.", "refund"],
      ["Ask me.", "ask_user"],
    ]) {
      const { id } = release.runs[input];
      expect((await admin.get(`/runs?tool=${tool}`)).data).toMatchObject([{ id }]);
      expect((await admin.get(`/runs/${id}/trace`)).entries).toContainEqual(expect.objectContaining({ tool }));
    }
    const found = await admin.post("/replay", { config: (await admin.get("/config")).version });
    expect(found).toMatchObject({ mismatches: [], changes: [] });
    expect(Math.min(found.requests, found.calls)).toBeGreaterThan(3);
  },
);
