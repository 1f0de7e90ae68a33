import { sequence, until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { step, withFlow } from "./support/flows.ts";
import { withAgent } from "./support/scenes.ts";
import { ANA, echo, texts, WAITING, whatsappTenant } from "./support/whatsapp.ts";
import { call, calls, useWorld, withTool } from "./support/world.ts";

const world = useWorld();
const byManager = withTool("refund", { approval: { by: ["manager"] } });
const booking = (steps, settings = {}) =>
  whatsappTenant(world, { script: sequence(call("book"), { text: "Hello." }), adjust: withFlow(steps), ...settings });
const approveNext = async (tenant) => tenant.decide((await until(async () => (await tenant.pending())[0])).id);

describe("while a run waits for someone else", () => {
  test("its user is told once, however many approvals it takes", async () => {
    const { ana, tenant } = await booking([step("charge"), step("charge", { input: { id: "8" } }), { reply: "Done." }]);
    await ana.say("Book it.");
    await approveNext(tenant);
    await approveNext(tenant);
    expect(await texts(ana, 2)).toEqual([WAITING, "Done."]);
  });

  test.each([
    ["a flow has spoken", [{ reply: "I will ask." }], {}, ["I will ask.", "Done."]],
    ["the notice is off", [], { notices: { waiting: false } }, ["Done."]],
  ])("nothing is added if %s", async (_, first, settings, expected) => {
    const { ana, tenant } = await booking([...first, step("charge"), { reply: "Done." }], settings);
    await ana.say("Book it.");
    await approveNext(tenant);
    expect(await texts(ana, expected.length)).toEqual(expected);
  });

  test("one who has a second call to confirm is not told to wait", async () => {
    const { ana, settled } = await whatsappTenant(world, {
      script: sequence(calls(["refund", "7"], ["refund", "8"]), { text: "Done." }),
      adjust: withTool("refund", { approval: { by: ["requester"] } }),
    });
    await ana.say("Refund both.");
    await texts(ana, 2);
    for (const { buttons } of ana.received()) {
      await ana.press(buttons[0]);
      await settled();
    }
    expect((await texts(ana, 3)).slice(2)).toEqual(["Done."]);
  });

  test("a brief wait passes for thinking", async () => {
    const { ana } = await booking([{ wait: { for: "1s" } }, { reply: "Done." }]);
    await ana.say("Book it.");
    expect(await texts(ana, 1)).toEqual(["Done."]);
  });
});

test("a sub-agent's question reaches the user, and nothing else that it writes", async () => {
  const adjust = (config) => {
    config.tools.ask_billing = { type: "delegate", description: "Asks billing.", agent: "billing" };
    config.agents.support.tools = ["ask_billing"];
    config.agents.billing = { instructions: "Billing.", tools: ["ask_user"] };
    config.roles.customer.agents.push("billing");
  };
  const script = sequence(
    call("ask_billing", { task: "Look." }),
    { text: "Internal thought.", ...call("ask_user", { question: "Which order?" }) },
    { text: "Internal answer." },
    { text: "All is well." },
  );
  const { ana } = await whatsappTenant(world, { script, adjust });
  await ana.say("Help.");
  await texts(ana, 1);
  await ana.say("7");
  expect(await texts(ana, 2)).toEqual(["Which order?", "All is well."]);
});

test("a flow's last words arrive though it closes the session, and the next message opens another", async () => {
  const { ana, sessions } = await booking([{ reply: "Goodbye." }, { close: "gave_up" }]);
  await ana.say("Never mind.");
  await texts(ana, 1);
  await ana.say("Wait.");
  expect(await texts(ana, 2)).toEqual(["Goodbye.", "Hello."]);
  expect((await sessions()).map(({ status }) => status)).toEqual(["closed", "open"]);
});

test("after an escalation only a person speaks, with no typing sign from the agent, until the hand-back", async () => {
  const script = sequence(call("escalate", { reason: "Angry." }), { text: "Back again." });
  const adjust = withAgent({ tools: ["escalate"] });
  const { ana, meta, tenant, sessions, settled } = await whatsappTenant(world, { script, adjust });
  await ana.say("A person, please.");
  await texts(ana, 1);
  await ana.say("Anyone?");
  await settled();
  const [{ id, status }] = await sessions();
  expect([status, meta.typing.length]).toEqual(["escalated", 1]);

  await tenant.admin.post(`/sessions/${id}/takeover`, {});
  await tenant.admin.post(`/sessions/${id}/messages`, { text: "Maria here." });
  await tenant.admin.post(`/sessions/${id}/handback`, {});
  await ana.say("Thanks.");
  expect(await texts(ana, 3)).toEqual(["I am handing this conversation to a person.", "Maria here.", "Back again."]);
});

test("a follow-up is a text within the window, and its template outside", async () => {
  const followUps = [{ after: "300ms", text: "Still there?", template: { name: "news" } }];
  const { ana, meta } = await whatsappTenant(world, { adjust: withAgent({ policy: { followUps } }) });
  const bia = meta.person({ phone: "15550001111" });
  await ana.say("Oi");
  await bia.say("Hi", Date.now() - 25 * 3_600_000);
  expect(await texts(ana, 2)).toEqual(["Re: Oi", "Still there?"]);
  expect(await texts(bia, 1)).toEqual(["We have news."]);
});

test("once a mapping is taken away, what its user's session says no longer reaches that number", async () => {
  const script = sequence(call("refund"), { text: "Maria's refund." }, { text: "Hello, stranger." });
  const { ana, tenant, deliveries } = await whatsappTenant(world, { script, adjust: byManager });
  await tenant.admin.put("/users/maria", { roles: ["customer"], identities: { zap: ANA.phone } });
  await ana.say("Refund 7.");
  await texts(ana, 1);
  await tenant.admin.put("/users/maria", { roles: ["customer"], identities: {} });
  await approveNext(tenant);
  const failed = await until(async () => (await deliveries("?status=failed"))[0]);
  expect(failed.failure.code).toBe("unmapped");
  await ana.say("Hi.");
  expect(await texts(ana, 2)).toEqual([WAITING, "Hello, stranger."]);
});

test.each(["a\u0000b", "a\ud83db"])("%j in a text, a name and a file's name holds up nothing", async (odd) => {
  const { meta, settled } = await whatsappTenant(world, { script: echo });
  const bia = meta.person({ phone: "15550001111", name: odd });
  await bia.say(odd);
  await settled();
  await bia.attach("document", { type: "text/plain", content: Buffer.from("Hi.") }, { filename: odd, caption: odd });
  expect(await texts(bia, 2)).toEqual([expect.stringMatching(/^Re: a.?b$/s), expect.stringMatching(/^Re: /)]);
});

test("an undo's report is not sent to the customer", async () => {
  const { ana, tenant } = await booking([step("hold"), { reply: "Held." }]);
  await ana.say("Book it.");
  await texts(ana, 1);
  const run = (await tenant.admin.get("/runs")).data.find(({ kind }) => kind === "agent");
  expect((await tenant.admin.post(`/runs/${run.id}/undo`, {})).output).toBe("Undone: hold.");
  await ana.say("Hi.");
  expect(await texts(ana, 2)).toEqual(["Held.", "Hello."]);
});
