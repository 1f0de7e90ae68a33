import { once } from "node:events";
import { connect, createServer } from "node:net";
import { onTestFinished } from "vitest";

/** A TCP relay to the server. `cutAt` breaks every connection, once, in place of passing on bytes that match. */
export async function startWire(world) {
  const sockets = new Set();
  const traps = new Set();
  const relay = createServer((near) => {
    const far = connect(new URL(world.url).port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from);
      from.on("error", () => {}).on("close", () => sockets.delete(from) && to.end());
      from.on("data", (bytes) => {
        const text = bytes.toString("latin1");
        const trap = [...traps].find((pattern) => pattern.test(text));
        if (traps.delete(trap)) return wire.cut();
        if (text.startsWith("HTTP/1.1 101")) wire.upgrades++;
        to.write(bytes);
      });
    }
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  const wire = {
    url: `http://127.0.0.1:${relay.address().port}`,
    cuts: 0,
    upgrades: 0,
    cutAt: (pattern) => traps.add(pattern),
    cut() {
      wire.cuts++;
      for (const socket of sockets) socket.destroy();
    },
  };
  onTestFinished(() => {
    relay.close();
    wire.cut();
  });
  return wire;
}
