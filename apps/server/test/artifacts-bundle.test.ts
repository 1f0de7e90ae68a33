import { expect, test } from "vitest";
import { mint, queryByLink, studio } from "./support/artifacts.ts";
import { useWorld } from "./support/world.ts";

const world = useWorld({}, { inProcess: false });

test("the built server finds the scripts of an artifact's pages, with the chart library's notice", async () => {
  await world.spawn();
  const t = await studio(world);
  const { url, frameUrl } = await mint(t.ana, (await t.publish()).id);

  expect(await (await fetch(url)).text()).toContain('"arreio.result"');
  expect(await (await fetch(frameUrl)).text()).toMatch(/Chart\.js v4.*MIT License.*"arreio\.query".*<h1>Orders/s);
  expect((await queryByLink(url)).body.result.path).toBe("/orders/7");
});
