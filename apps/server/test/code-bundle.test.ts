import { until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { withCodeTool, workshop } from "./support/code.ts";
import { never, useWorld, withTool } from "./support/world.ts";

const world = useWorld({}, { inProcess: false });

test.each(["SIGKILL", "SIGTERM"])(
  "code that the built server was running at %s is run again, and changes its files once",
  { timeout: 180_000 },
  async (signal) => {
    const first = await world.spawn();
    const t = await workshop(world, withCodeTool({ limits: { time: "2m" } }), withTool("get_order", { timeout: "2m" }));
    t.erp.handler = () => (t.erp.requests.length === 1 ? never() : { body: {} });
    const session = await t.session();
    const code = `fs.appendFileSync("outputs/log", "x");
      await tools.get_order({ id: "7" });
      fs.readFileSync("outputs/log", "utf8")`;
    const { id } = await t.start(session, "run_code", { code }, { background: true });
    await until(() => t.erp.requests.length);
    await first.signal(signal);
    await world.spawn();

    expect(await t.resultOf(id)).toMatchObject({ status: "ok", value: "x" });
    expect(t.erp.requests).toHaveLength(2);
    expect((await t.ana.get("/files")).data).toMatchObject([{ name: "log", size: 1 }]);
  },
);
