import { until } from "@arreio/testkit";
import { describe, expect, test } from "vitest";
import { OPEN, workplace } from "./cli/bin.ts";
import { onPostgres } from "./support/database.ts";
import { startMcp, withMcp } from "./support/mcp.ts";
import { browser, connectThen, protect } from "./support/oauth.ts";
import { ask } from "./support/scenes.ts";
import { call, deferred, openSession, useWorld } from "./support/world.ts";

async function scene(world, wanted) {
  const mcp = await startMcp();
  const auth = await protect(mcp);
  return { mcp, auth, tenant: await world.tenant(connectThen(wanted), withMcp({ url: mcp.url, oauth: {} })) };
}

describe("the built server", () => {
  const world = useWorld({}, { inProcess: false });
  const { start } = workplace();

  test("has chat print the link, and go on after consent", async () => {
    await world.spawn();
    const { tenant } = await scene(world, call("crm__find"));
    const chat = start(
      ["chat", "support", "--user", "ana"],
      { ARREIO_URL: world.url, ARREIO_KEY: tenant.admin.key },
      OPEN,
    );
    chat.type("Who is 7?");
    const link = await until(() => /connect your account: (\S+)\n/.exec(chat.stdout)?.[1], 45_000);
    await browser("ana").connect(link);
    await until(() => chat.stdout.includes("Contact 7"), 45_000);
    expect((await chat.leave()).code).toBe(0);
  });
});

describe.runIf(onPostgres)("with several processes", () => {
  const world = useWorld({}, { inProcess: false });

  test("a rotating refresh token is spent once, and both get the new token", async () => {
    const servers = await Promise.all([world.spawn(), world.spawn()]);
    const { mcp, auth, tenant } = await scene(world, call("crm__find"));
    const first = await ask(tenant);
    await browser("ana").connect(first.waitingFor[0].url);
    await tenant.reaches(first.id);

    // Neither may finish refreshing before both have been refused.
    auth.accessTokens.clear();
    mcp.requests.length = 0;
    auth.beforeToken = () => until(() => mcp.requests.length >= servers.length).then(() => undefined);
    const runs = await Promise.all(servers.map(async ({ url }) => (await openSession(tenant.ana.at(url))).say("Go.")));
    expect(runs.map(({ output }) => output)).toEqual(Array(2).fill(expect.stringContaining("Contact 7")));
    expect(auth.refreshes()).toBe(1);
  });

  test("an effect whose process is killed is not sent again", async () => {
    const doomed = await world.spawn();
    const mcp = await startMcp();
    const tenant = await world.tenant(connectThen(call("crm__contacts_remove")), withMcp({ url: mcp.url }));
    const acted = deferred();
    mcp.afterRemoving = () => doomed.signal("SIGKILL").then(acted.resolve);
    const { id } = await ask(tenant, "Go.", { background: true });
    await acted.promise;

    await world.spawn();
    await tenant.reaches(id);
    expect([await tenant.calls(id), mcp.removed]).toEqual([[["crm__contacts_remove", "unknown"]], ["7"]]);
  }, 120_000);
});
