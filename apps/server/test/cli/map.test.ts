import { readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { EXAMPLE, refusal, workplace } from "./bin.ts";

const { arreio, write } = workplace();
const EXAMPLES = join(dirname(EXAMPLE), "..");

test("it tells an action's cost, reach, gate and undo", async () => {
  expect((await arreio(["map", EXAMPLE])).stdout).toContain(`cancel_order: irreversible (http)
  Mistake  A sale is lost and refunded, and the customer has to order again.
  Reach    customer, manager, admin: agent support → cancel_order, with the flag cancellations (on)
  Gate     approved by manager or admin, within 3 d
  Undo     none
`);
});

test.each(readdirSync(EXAMPLES))("each action of the %s example states the cost of a mistake", async (name) => {
  const { actions } = JSON.parse((await arreio(["map", join(EXAMPLES, name, "arreio.yaml"), "--json"])).stdout);
  const own = actions.filter(({ tool }) => !["run_code", "publish_artifact"].includes(tool));
  expect(own.length).toBeGreaterThan(0);
  expect(own.filter(({ costOfMistake, ways }) => !costOfMistake || ways.length === 0)).toEqual([]);
});

test("it points out what is unstated or out of reach, and a config's text stays text", async () => {
  const crm = {
    type: "mcp",
    description: "CRM.",
    url: "{vars.crm}/mcp",
    approval: { waived: "Fine.\u001b[2J\nReally." },
  };
  const { stdout } = await arreio(["map", write("crm.json", JSON.stringify({ tools: { crm } }))]);
  expect(stdout).toMatch(/^crm__\*: irreversible \(mcp\)\n {2}Mistake {2}NOT STATED\n {2}Reach +nobody\n/);
  expect(stdout).toContain("Fine.[2J Really.");
  expect(stdout).toContain("Irreversible, with no costOfMistake: crm__*.");
});

test("a bad file is reported as check reports it", async () => {
  const file = write("bad.yaml", "agents:\n  a:\n    instructions: Hi.\n    tools: [nope]\n");
  expect(await arreio(["map", file])).toMatchObject({ code: 1, stdout: expect.stringMatching(/^bad.yaml:4: /) });
  expect(await arreio(["map", "none.yaml"])).toEqual(refusal(/Cannot read none.yaml/));
});
