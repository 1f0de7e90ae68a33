// Floods one tenant with turns until it is stopped. It has a process of its own, with stubs of its own, so that its
// answers do not queue in the client that times the other tenant.
import { createServer } from "node:http";
import { setPriority } from "node:os";
import { Arreio } from "@arreio/client";
import { Lab } from "../lab.ts";
import { config, openSession } from "../turn/contenders.ts";
import { ask } from "../turn/load.ts";
import { startStubs } from "../turn/standard.ts";

const { ARREIO_URL = "", ADMIN_KEY = "", CLIENTS, PORT } = process.env;
/** It stands for other machines, so it takes only the CPU that the server and Postgres leave. */
const LOWEST_PRIORITY = 19;
setPriority(LOWEST_PRIORITY);

const admin = new Arreio({ url: ARREIO_URL, key: ADMIN_KEY });
await admin.config.apply(config(await startStubs(new Lab())));

let isFlooding = false;
let turns = 0;
let clients: Promise<unknown> = Promise.resolve();

/** Resolves once every client has taken a turn, and they go on from there. */
async function begin(background: boolean): Promise<void> {
  const turn = async (user: number) => ask(await openSession(admin.as(`user-${user}`), background));
  const firsts = Array.from({ length: Number(CLIENTS) }, (_, user) => turn(user));
  const goOn = async (first: Promise<unknown>, user: number) => {
    for (await first; isFlooding; turns++) await turn(user);
  };
  clients = Promise.all(firsts.map(goOn));
  await Promise.all(firsts);
}

// /streamed or /background begins the flood. /stop lets its turns end, and says how many had until then.
createServer(async ({ url }, response) => {
  const taken = turns;
  isFlooding = url !== "/stop";
  await (isFlooding ? begin(url === "/background") : clients);
  turns = 0;
  response.end(`${taken}`);
}).listen(Number(PORT), "127.0.0.1", () => console.log(`The flooder is listening on ${PORT}`));
