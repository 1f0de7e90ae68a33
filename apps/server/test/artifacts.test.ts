import { artifacts } from "@arreio/artifacts";
import { Arreio } from "@arreio/client";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { mint, ORDER, queryByLink, runQuery, studio } from "./support/artifacts.ts";
import { configProblems } from "./support/scenes.ts";
import { useWorld, withTool } from "./support/world.ts";

const world = useWorld();

const listed = async (client, query = "") => (await client.get(`/artifacts${query}`)).data.map(({ id }) => id);
const share = (client, id, sharing) => client.send("PUT", `/artifacts/${id}/sharing`, sharing);
const statusOf = async (url) => (await fetch(url)).status;
const search = (params, input = Object.fromEntries(Object.keys(params).map((name) => [name, { $param: name }]))) => ({
  queries: { order: { tool: "search", input, params } },
});

function later(ms) {
  vi.setSystemTime(Date.now() + ms);
  onTestFinished(() => void vi.useRealTimers());
}

describe("publishing", () => {
  test("runs each query once as the author, and gives the model a link", async () => {
    const t = await studio(world);
    const { id, callId, url, run, session } = await t.publish();

    expect(t.erp.requests).toMatchObject([{ path: "/orders/7", query: { customer: "ana" } }]);
    expect(run.output).toContain(url);
    expect(await statusOf(url)).toBe(200);
    expect(await t.ana.get(`/artifacts/${id}`)).toEqual({
      ...{ id: callId, title: "Orders", user: "ana", agent: "support", sessionId: session.id },
      queries: { order: { params: ORDER.params } },
      sharing: { roles: [], users: [] },
      createdAt: expect.any(String),
    });
    expect((await t.admin.get(`/artifacts/${id}`)).queries).toEqual({ order: ORDER });
  });

  test("a query that fails or is denied goes back to the model, and nothing is published", async () => {
    const t = await studio(world, withTool("search", { allow: "user.id != 'ana'" }));
    t.erp.handler = ({ path }) => (path === "/orders/7" ? { status: 400, body: "no column totl" } : { body: {} });
    const queries = { good: { tool: "get_order", input: { id: "1" } }, order: ORDER, barred: { tool: "search" } };
    const { status, run } = await t.publish({ queries });

    expect(status).toBe("error");
    expect(run.output).toMatch(
      /Nothing was published.*queries\.order: .*no column totl.*queries\.barred: .*not allow/s,
    );
    expect(await listed(t.admin)).toEqual([]);
  });

  test("a query that is badly declared is refused by its path, before any tool is called", async () => {
    const t = await studio(world, (config) => {
      config.tools.elsewhere = config.tools.search;
    });
    const text = { type: "string", example: "a" };
    const many = (count, value) => Object.fromEntries(Array.from({ length: count }, (_, at) => [`n${at}`, value]));
    const cases = [
      [
        { queries: { order: { tool: "refund", input: { id: "7" } } } },
        "order.tool: is not one of your tools that only",
      ],
      [{ queries: { order: { tool: "elsewhere" } } }, "order.tool: is not one of your tools that only"],
      [{ queries: { order: { tool: "publish_artifact" } } }, "order.tool: is not one of your tools that only"],
      [search({ a: text }, { q: "where a = {$param: a}" }), "params.a: is not used"],
      [search({}, { q: { $param: "constructor" } }), 'input: uses "constructor", which is not in params'],
      [search({ a: text }, { $param: "a" }), "input: cannot be a parameter as a whole"],
      [search({ a: text }, { q: { $param: "a", suffix: "%" } }), "input: has other keys"],
      [search({ a: { type: "string" } }), "params.a: needs a default or an example"],
      [search({ a: { type: "enum", default: "x" } }), "params.a: must have values"],
      [search({ a: { type: "date", default: "2025-02-30" } }), "params.a.default: must be a date"],
      [search({ a: { type: "number", example: "1" } }), "params.a.example: must be a number"],
      [search({ a: { type: "object", example: "1" } }), "Invalid arguments"],
      [search(many(21, text)), "params: can be at most 20"],
      [{ queries: many(21, ORDER) }, "queries: can be at most 20"],
      [{ queries: { "../order": ORDER } }, "Invalid arguments"],
      [{ sharing: { roles: ["manager"] } }, "Invalid arguments"],
      [{ html: "x".repeat(200_001) }, "html must NOT have more than 200000"],
    ];
    for (const [input, fault] of cases) expect((await t.publish(input)).result).toContain(fault);
    expect(t.erp.requests).toEqual([]);
    expect(await listed(t.admin)).toEqual([]);
  });

  test("a call that is made again, as after a crash, runs no query and publishes nothing more", async () => {
    const t = await studio(world);
    const tool = artifacts.builtIns.publish_artifact;
    const { run } = tool;
    const spy = vi.spyOn(tool, "run").mockImplementationOnce(async (call) => {
      await run(call);
      return { type: "lost", cause: "The process died" };
    });
    onTestFinished(() => spy.mockRestore());
    const { id, url } = await t.publish();

    expect(spy).toHaveBeenCalledTimes(2);
    expect(t.erp.requests).toHaveLength(1);
    expect(await listed(t.admin)).toEqual([id]);
    expect(await statusOf(url)).toBe(200);
  });

  test("results and a user's artifacts are bounded", async () => {
    const t = await studio(world);
    const { id } = await t.publish();
    await t.sql("update artifacts set size = 100 * 1024 * 1024");
    expect((await t.publish()).result).toContain("A user can keep 1000 artifacts and 100 MB");
    expect((await t.publish({}, "bia")).status).toBe("ok");

    await t.sql("update artifacts set size = 1");
    await t.sql(
      `insert into artifacts select gen_random_uuid(), session_id, user_id, agent, title, html, queries, snapshot, size
       from artifacts, generate_series(1, 999) where id = $1`,
      [id],
    );
    expect((await t.publish()).result).toContain("A user can keep");
    await t.ana.delete(`/artifacts/${id}`);
    expect((await t.publish()).status).toBe("ok");

    t.erp.handler = () => ({ body: { text: "x".repeat(750_000) } });
    const large = await t.publish({ queries: { a: ORDER, b: ORDER, c: ORDER } }, "bia");
    expect(large.result).toContain("more than 2 MB together");
  });

  test("any text is kept as it was written, and a title stays text", async () => {
    const t = await studio(world);
    const title = '</title><script>alert("ação")</script>\u0000';
    const { id, url } = await t.publish({ title, html: '"R$ 1" $& \u0000 😀', queries: undefined });

    expect((await t.ana.get(`/artifacts/${id}`)).title).toBe(title);
    expect(await (await fetch(url)).text()).not.toContain("<script>alert");
    expect(await (await fetch((await mint(t.ana, id)).frameUrl)).text()).toContain('</script>"R$ 1" $& \u0000 😀');
  });
});

describe("queries", () => {
  const PARAMS = {
    text: { type: "string", example: "a" },
    count: { type: "number", default: 10 },
    paid: { type: "boolean", default: true },
    day: { type: "date", default: "2024-02-29" },
    region: { type: "enum", values: ["north", 2], default: "north" },
  };

  test("values are bound whole and with their types, wherever their placeholders are", async () => {
    const t = await studio(world);
    const params = Object.keys(PARAMS).map(($param) => ({ $param }));
    const { id } = await t.publish(search(PARAMS, { query: "select $1, {text}", params, deep: { at: params[0] } }));
    const text = `'; drop table x; -- {"$param":"count"} $&`;

    expect((await runQuery(t.ana, id, { text, count: 0, paid: false, region: 2 })).body.result).toEqual({
      query: "select $1, {text}",
      params: [text, 0, false, "2024-02-29", 2],
      deep: { at: text },
    });
  });

  test("a value of another type, or an undeclared one, reaches no tool", async () => {
    const t = await studio(world);
    const { id } = await t.publish(search(PARAMS));
    const bad = [
      ...[{ text: undefined }, { text: 1 }, { text: { $param: "count" } }, { text: null }, { text: "x".repeat(1_001) }],
      ...[
        { count: "1" },
        { paid: "true" },
        { day: "2025-02-29" },
        { day: "today" },
        { region: "2" },
        { tool: "refund" },
      ],
    ];
    for (const params of bad) {
      const { status, body } = await runQuery(t.ana, id, { text: "a", ...params });
      expect([status, body.errors[0].path]).toEqual([422, `params.${Object.keys(params)[0]}`]);
    }
    for (const name of ["other", "constructor"]) expect((await runQuery(t.ana, id, {}, name)).status).toBe(404);
    expect(t.erp.requests).toHaveLength(1);
  });

  test("they run with the viewer's present rights, and never the author's", async () => {
    const t = await studio(world);
    const { id, run } = await t.publish();
    const journaled = await t.events(run.id);
    await share(t.ana, id, { users: ["bia"] });
    const bia = t.admin.as("bia");
    const { url } = await mint(bia, id);
    const both = () => Promise.all([runQuery(bia, id, { id: "8" }), queryByLink(url, { id: "8" })]);

    for (const { body } of await both()) expect(body).toEqual({ result: { path: "/orders/8", customer: "bia" } });
    await t.admin.put("/users/ana", { roles: ["guest"] });
    for (const { status } of await both()) expect(status).toBe(200);
    await t.admin.put("/users/bia", { roles: ["guest"] });
    for (const answer of await both()) expect(answer).toMatchObject({ status: 403, body: { code: "query_denied" } });
    expect((await runQuery(t.admin, id)).body.code).toBe("user_required");
    expect(t.erp.requests).toHaveLength(5);
    expect(await t.events(run.id)).toEqual(journaled);
  });

  test("they pass the present config's rules, and a tool that is no longer a read is not called", async () => {
    const t = await studio(world);
    const { id } = await t.publish();
    await t.apply(withTool("get_order", { allow: "input.id != '9'" }));
    expect((await runQuery(t.ana, id, { id: "9" })).body.code).toBe("query_denied");
    await t.apply(withTool("get_order", { effect: "reversible" }));
    expect((await runQuery(t.ana, id)).body.code).toBe("query_denied");
    await t.apply((config) => {
      delete config.tools.get_order;
      config.agents.support.tools = [];
    });
    expect((await runQuery(t.ana, id)).body.code).toBe("query_denied");
    expect(t.erp.requests).toHaveLength(1);
  });

  test("a viewer reaches nothing through the owner's session", async () => {
    const t = await studio(world, withTool("search", { bind: { session: { expr: "session.id" } } }));
    const { id, session } = await t.publish(search({}));
    await share(t.ana, id, { users: ["bia"] });
    expect((await runQuery(t.ana, id)).body.result).toEqual({ session: session.id });
    expect((await runQuery(t.admin.as("bia"), id)).body.result).toEqual({ session: id });
  });

  test("a tool's failure is told without its secrets", async () => {
    const t = await studio(world);
    await t.admin.put("/secrets/erp", { value: "erp-secret-0123456789" });
    await t.apply(withTool("get_order", { headers: { authorization: { secret: "erp" } } }));
    const { id } = await t.publish();
    t.erp.handler = ({ headers }) => ({ status: 400, body: `Refused ${headers.authorization}` });

    const { status, body } = await runQuery(t.ana, id);
    expect([status, body.code]).toEqual([502, "query_failed"]);
    expect(body.detail).toContain("Refused");
    expect(body.detail).not.toContain("erp-secret");
  });
});

describe("who sees an artifact", () => {
  test("its owner and admins, and then whom the owner names", async () => {
    const t = await studio(world);
    const { id } = await t.publish();
    const [maria, bia] = [await t.manager(), t.admin.as("bia")];
    const attempts = async (client) => [
      (await client.send("GET", `/artifacts/${id}`)).status,
      (await runQuery(client, id)).status,
      (await client.send("POST", `/artifacts/${id}/links`, {})).status,
      (await share(client, id, { users: ["eve"] })).status,
      (await client.send("DELETE", `/artifacts/${id}`)).status,
      await listed(client),
    ];
    const [HIDDEN, SHARED] = [
      [404, 404, 404, 404, 404, []],
      [200, 200, 201, 403, 403, [id]],
    ];

    expect([await attempts(maria), await attempts(bia)]).toEqual([HIDDEN, HIDDEN]);
    expect((await share(t.admin, id, { roles: ["manager"] })).status).toBe(403);
    expect((await share(t.ana, id, { roles: ["manger"] })).body.detail).toBe("roles[0]: is not a role of this tenant");
    await share(t.ana, id, { roles: ["manager"] });
    expect([await attempts(maria), await attempts(bia)]).toEqual([SHARED, HIDDEN]);
    await share(t.ana, id, { users: ["bia"] });
    expect([await attempts(maria), await attempts(bia)]).toEqual([HIDDEN, SHARED]);
    expect(Object.keys(await bia.get(`/artifacts/${id}`))).not.toEqual(expect.arrayContaining(["sharing"]));
    expect(await attempts((await studio(world)).ana)).toEqual(HIDDEN);

    await t.admin.delete(`/artifacts/${id}`);
    const audit = (await t.admin.get("/audit")).data.filter(({ target }) => target === id);
    expect(audit.map(({ action }) => action)).toEqual(["artifact.delete", "artifact.share", "artifact.share"]);
  });

  test("a token that is limited to one agent sees only that agent's", async () => {
    const t = await studio(world, (config) => {
      config.agents.sales = config.agents.support;
    });
    const { id } = await t.publish();
    const tokenFor = async (agent) => t.admin.using((await t.admin.post("/tokens", { user: "ana", agent })).token);
    const [sales, support] = [await tokenFor("sales"), await tokenFor("support")];
    expect([await listed(sales), await listed(support)]).toEqual([[], [id]]);
    expect([(await runQuery(sales, id)).status, (await runQuery(support, id)).status]).toEqual([404, 200]);
  });

  test("the client pages, filters, shares, queries and deletes", async () => {
    const t = await studio(world);
    const [first, second, others] = [await t.publish(), await t.publish(), await t.publish({}, "bia")];
    expect(await listed(t.admin, "?user=bia")).toEqual([others.id]);
    expect(await listed(t.ana, `?session=${first.session.id}`)).toEqual([first.id]);

    const { artifacts } = new Arreio({ url: world.url, key: t.admin.key, user: "ana" });
    const ids = [];
    for await (const { id } of artifacts.list({ limit: 1 })) ids.push(id);
    expect(ids).toEqual([second.id, first.id]);
    expect((await artifacts.share(first.id, { users: ["bia", "bia"] })).sharing).toEqual({ roles: [], users: ["bia"] });
    expect((await artifacts.query(first.id, "order")).result.path).toBe("/orders/7");
    expect(await statusOf((await artifacts.link(first.id)).url)).toBe(200);
    await artifacts.delete(first.id);
    await expect(artifacts.get(first.id)).rejects.toMatchObject({ status: 404 });
  });
});

describe("links", () => {
  test("the one in the transcript shows the snapshot for a week, and acts as nobody", async () => {
    const t = await studio(world);
    const { url } = await t.publish();
    for (const params of [{}, { id: "7" }])
      expect((await queryByLink(url, params)).body).toEqual({ result: { path: "/orders/7", customer: "ana" } });
    expect(await queryByLink(url, { id: "8" })).toMatchObject({ status: 403, body: { code: "snapshot_only" } });
    expect(t.erp.requests).toHaveLength(1);

    later(7 * 86_400_000);
    expect([await statusOf(url), (await queryByLink(url)).body.code]).toEqual([410, "link_expired"]);
  });

  test("with liveLink, it acts as the owner for that long", async () => {
    const t = await studio(world, (config) => {
      config.artifacts = { liveLink: "10m" };
    });
    expect(await configProblems(t, (config) => Object.assign(config.artifacts, { liveLink: "2h" }))).toEqual([
      "artifacts.liveLink: must be more than zero and at most 1h",
    ]);
    const { url } = await t.publish();
    expect((await queryByLink(url, { id: "8" })).body.result).toEqual({ path: "/orders/8", customer: "ana" });
    later(600_000);
    expect((await queryByLink(url)).status).toBe(410);
  });

  test("one opens only as it was sealed: in its tenant, and a frame's as a frame", async () => {
    const [t, other] = [await studio(world), await studio(world)];
    const { url, frameUrl } = await mint(t.ana, (await t.publish()).id);
    const altered = url.replace(/.(?=.{20}$)/, (character) => (character === "A" ? "B" : "A"));
    for (const wrong of [altered, url.replace(`/${t.id}/`, `/${other.id}/`), frameUrl.replace("/frames/", "/")])
      expect([await statusOf(wrong), (await queryByLink(wrong)).status]).toEqual([404, 404]);
    expect(await (await fetch(frameUrl)).text()).not.toContain(url.split("/").at(-1));
    expect(t.erp.requests).toHaveLength(1);
  });

  test("a viewer's ends with its time, its sharing, its user, or its user's becoming an admin", async () => {
    const t = await studio(world);
    const { id } = await t.publish();
    const bia = t.admin.as("bia");
    const answers = async ({ url, frameUrl }) => [
      await statusOf(url),
      await statusOf(frameUrl),
      (await queryByLink(url)).status,
    ];
    const endsWhen = async (change, status = 404) => {
      await share(t.ana, id, { roles: ["customer"] });
      await t.admin.put("/users/bia", { roles: ["customer"] });
      const link = await mint(bia, id);
      expect(await answers(link)).toEqual([200, 200, 200]);
      await change();
      expect(await answers(link)).toEqual([status, status, status]);
    };

    await endsWhen(() => share(t.ana, id, {}));
    await endsWhen(() => t.admin.delete("/users/bia"));
    await endsWhen(() => t.admin.delete("/users/bia").then(() => t.admin.put("/users/bia", { roles: ["customer"] })));
    await endsWhen(() => t.admin.put("/users/bia", { roles: ["admin"] }));
    await endsWhen(() => later(15 * 60_000), 410);
    expect((await bia.send("POST", `/artifacts/${id}/links`, { ttl: "2h" })).status).toBe(422);
    expect((await t.admin.send("POST", `/artifacts/${id}/links`, {})).body.code).toBe("user_required");
  });
});

test("an artifact is exported with its owner, and goes with its session or its owner", async () => {
  const t = await studio(world);
  const [first, second, bias] = [await t.publish(), await t.publish(), await t.publish({}, "bia")];
  await share(t.admin.as("bia"), bias.id, { users: ["ana", "caio"] });

  await t.ana.delete(`/sessions/${first.session.id}`);
  expect(await statusOf(first.url)).toBe(404);
  expect((await t.admin.get("/users/ana/export")).artifacts).toMatchObject([
    { id: second.id, html: "<h1>Orders</h1>", snapshot: { order: { customer: "ana" } } },
  ]);

  expect((await t.admin.delete("/users/ana")).erased.artifacts).toBe(1);
  expect(await statusOf(second.url)).toBe(404);
  expect((await t.admin.get("/artifacts")).data).toMatchObject([{ id: bias.id, sharing: { users: ["caio"] } }]);
});

test("a link's queries count against its user's rate", async () => {
  await world.restart({ ARREIO_RATE_LIMIT: "1" });
  const t = await studio(world);
  const { id } = await t.publish();
  const { url } = await mint(t.ana, id);
  later(0);
  const answers = await Promise.all(
    Array.from({ length: 11 }, (_, at) => (at % 2 ? queryByLink(url) : runQuery(t.ana, id))),
  );
  expect(answers.map(({ status }) => status).sort()).toEqual([...Array(10).fill(200), 429]);
});
