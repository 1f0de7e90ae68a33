import { sequence, until } from "@arreio/testkit";
import { expect, test } from "vitest";
import { step, withFlow } from "../support/flows.ts";
import { all } from "../support/scenes.ts";
import { call, useWorld, withTool } from "../support/world.ts";
import { OPEN, workplace } from "./bin.ts";

const PATIENCE_MS = 45_000;
/** Node has no pseudo-terminal, so the pipes claim to be one. */
const AS_TERMINAL = "--import=data:text/javascript,process.stdin.isTTY=process.stdout.isTTY=process.stderr.isTTY=true";

const world = useWorld();
const { arreio, start } = workplace();

test("at a terminal, chat streams each answer once, and takes a confirmation", async () => {
  const script = sequence({ text: "Hello, Ana." }, call("refund"), { text: "It is refunded." });
  const tenant = await world.tenant(script, withTool("refund", { approval: { by: ["requester"] } }));
  const env = { ARREIO_URL: world.url, ARREIO_KEY: tenant.admin.key, NODE_OPTIONS: AS_TERMINAL };
  const chat = start(["chat", "support", "--user", "ana"], env, OPEN);
  const shows = (words) =>
    until(() => chat.code !== undefined || (chat.stdout + chat.stderr).includes(words), PATIENCE_MS);

  await shows("Ctrl-D leaves");
  chat.type("Hi.");
  await shows("Hello, Ana.\n");
  chat.type("Refund 7.");
  await shows("Type /approve");
  chat.type("/approve");
  await shows("It is refunded.\n");
  expect(await chat.leave()).toMatchObject({ code: 0, stdout: "Hello, Ana.\nIt is refunded.\n" });
});

test("chat follows a flow through its question and its confirmation, and prints its last reply whole", async () => {
  const steps = [{ call: "ask_user", input: { question: "When?" } }, step("refund"), { reply: "Okay, booked." }];
  const tenant = await world.tenant(
    () => ({ text: "Ok", ...call("book") }),
    all(withFlow(steps), withTool("refund", { approval: { by: ["requester"] } })),
  );
  const env = { ARREIO_URL: world.url, ARREIO_KEY: tenant.admin.key };
  expect(await arreio(["chat", "support", "--user", "ana"], env, "Book.\nNoon.\n/approve\n")).toMatchObject({
    code: 0,
    stdout: "Ok\nWhen?\nOkay, booked.\n",
  });
});
