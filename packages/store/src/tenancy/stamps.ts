import { setImmediate } from "node:timers/promises";
import type { Backend } from "../database/backend.ts";
import { frequent } from "../database/frequent.ts";

/** The inner select hides how many are wanted, or Postgres would plan it anew each time. */
const STAMPS = frequent(`
  select wanted, (select uid || '.' || revision || '.' || schema_version from arreio.tenants where id = wanted)
  from unnest((select $1::text[])) wanted`);

/**
 * A tenant's stamp changes whenever anything that was cached about it may have. All who ask in one turn of the event
 * loop share a query, which is sent after the last of them has asked, so none gets an older answer than its own would be.
 */
export class Stamps {
  readonly #backend: Backend;
  #next: { ids: Set<string>; stamps: Promise<Map<string, string | null>> } | undefined;

  constructor(backend: Backend) {
    this.#backend = backend;
  }

  async of(id: string): Promise<string | undefined> {
    // Postgres would refuse the whole query.
    if (id.includes("\0")) return undefined;
    this.#next ??= this.#gather();
    this.#next.ids.add(id);
    return (await this.#next.stamps).get(id) ?? undefined;
  }

  #gather() {
    const ids = new Set<string>();
    const stamps = setImmediate().then(async () => {
      this.#next = undefined;
      return new Map((await this.#backend.query(STAMPS, [[...ids]], "array")) as [string, string | null][]);
    });
    return { ids, stamps };
  }
}
