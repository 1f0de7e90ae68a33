// `arreio dev` runs this, and loads what it returns into the tenant.
import { readFile } from "node:fs/promises";
import { startErp } from "./erp.mjs";
import { script } from "./script.mjs";

export default async function start({ database }) {
  const seed = await readFile(new URL("warehouse.sql", import.meta.url), "utf8");
  const [erp, warehouse] = await Promise.all([startErp(), database(seed)]);
  return {
    services: [erp.url, warehouse.url],
    vars: { erp: erp.url },
    secrets: { warehouse: warehouse.url },
    users: { ana: { roles: ["buyer"] }, rui: { roles: ["seller"] }, marta: { roles: ["manager"] } },
    sample: { agent: "analyst", user: "ana", input: "Chart our sales by month." },
    script,
    close: () => Promise.all([erp.close(), warehouse.close()]),
  };
}
