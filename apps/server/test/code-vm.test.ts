import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { download, withCodeTool, workshop } from "./support/code.ts";
import { upload } from "./support/files.ts";
import { useWorld } from "./support/world.ts";

const { TEST_VM_IMAGE } = process.env;
const world = useWorld({ ARREIO_VM_IMAGE: TEST_VM_IMAGE }, { inProcess: false });

const childrenOf = ({ pid }) => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").match(/\d+/g) ?? [];
const machinesOf = ({ child }) =>
  childrenOf(child).filter((pid) => readFileSync(`/proc/${pid}/comm`, "utf8").startsWith("qemu"));

test.skipIf(!TEST_VM_IMAGE)(
  "the built server gives each session a real microVM, from its first call (needs TEST_VM_IMAGE)",
  { timeout: 400_000 },
  async () => {
    const server = await world.spawn();
    const t = await workshop(world, withCodeTool({ sandbox: "vm" }), (config) => {
      config.tools.script = { type: "code" };
      config.agents.support.tools.push("script");
    });
    const session = await t.session();
    const script = async (code) => (await t.resultOf((await t.start(session, "script", { code })).id)).value;
    await script("fs.writeFileSync('rate', '2')");
    expect(machinesOf(server)).toEqual([]);

    const attachments = [await upload(t.ana, "preços.csv", "item,price\nmaçã,2\npão,3\n")];
    const code = `import csv
total = sum(int(row["price"]) for row in csv.DictReader(open("attachments/preços.csv"))) * int(open("rate").read())
print(total, file=open("outputs/total.txt", "w"))
open("/tmp/left", "w")
print("olá")`;
    const { status, output, files } = await t.run(code, { session, attachments });
    expect([status, output]).toEqual(["ok", "olá\n"]);
    expect(await download(world, t, "ana", files[0].id)).toBe("10\n");
    expect(await script("fs.readFileSync('outputs/total.txt', 'utf8')")).toBe("10\n");

    const look = { language: "shell", code: "find . /tmp -type f | sort; exit 3" };
    expect(await t.run(look, { session })).toMatchObject({
      error: "The code exited with status 3.",
      output: "./attachments/preços.csv\n./outputs/total.txt\n./rate\n/tmp/left\n",
    });
    const elsewhere = await t.run(look);
    expect([elsewhere.error, elsewhere.output]).toEqual(["The code exited with status 3.", undefined]);
    expect(machinesOf(server)).toHaveLength(2);
    expect(await server.signal("SIGTERM")).toEqual([0, null]);
  },
);
