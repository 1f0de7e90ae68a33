import { parseCursor, View } from "../../src/index.ts";

const RECONNECT_MS = 500;
const COUNTED = ["run.started", "step.started", "step.finished", "approval.requested", "run.waiting", "run.ended"];

const isPublic = (event) =>
  !event.again && (event.type !== "run.waiting" || event.for.some(({ kind }) => kind !== "run"));

/** Follows a session, resuming from its last id on another process whenever its own dies. Returns the last check. */
export function follow({ world, cluster }, row) {
  const seen = [];
  let cursor = { seq: 0, sent: 0 };
  let text = "";
  let isScreened = row.agent === "thorough";

  function read({ id, event }) {
    cursor = parseCursor(id);
    if (COUNTED.includes(event.type)) seen.push(event);
    if (event.type === "step.started" || event.type === "text.reset") text = "";
    if (event.type === "text.delta") text += event.text;
    if (event.type === "session.handedOff") isScreened = false;
    world.check(!isScreened || !/ and| classi/.test(text), "nothing screened is shown", text);
    if (event.type === "step.finished") world.check(text === event.text, "deltas add up", `${text} ≠ ${event.text}`);
  }

  function connect() {
    const process = world.pick(cluster.processes);
    process.mourners.add(() => {
      world.reach("follower resumed");
      world.after(RECONNECT_MS, connect);
    });
    world.spawn(async () => {
      const view = new View(cursor, { seesAll: true });
      for await (const batch of process.followers.follow(row.ref, view, new AbortController().signal)) {
        if (process.alive) batch.forEach(read);
      }
    });
  }

  connect();
  const outline = (events) =>
    `${events.filter((event) => COUNTED.includes(event.type) && isPublic(event)).map((e) => e.type + e.runId)}`;
  return () => world.check(outline(seen) === outline(row.events), "a follower sees each event once", row.ref.id);
}
