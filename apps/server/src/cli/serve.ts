import { type Role, startServer } from "../server.ts";
import { readSettings } from "../settings.ts";
import { shrinkHeapIfIdle } from "./memory.ts";
import { stopRequested } from "./signals.ts";

export async function serve({ role }: { role: Role }): Promise<void> {
  const server = await startServer(readSettings(process.env), role);
  const stopped = stopRequested();
  // Node's permission model refuses it, and the server does as well without.
  shrinkHeapIfIdle().catch(() => {});
  const { url, services } = server;
  services.log.info({ url, role }, url ? `Arreio is listening on ${url}` : "Arreio is working, with no port.");

  services.log.info({ signal: await stopped }, "Arreio is stopping.");
  await server.close();
  process.exit();
}
