import { eq, sql } from "drizzle-orm";
import type { Database, Orm } from "../database/database.ts";
import { operatorSecrets } from "../database/tables.ts";

/** In one order, or two of these at once could deadlock. */
const OUTDATE_ALL = `
  update arreio.tenants set revision = revision + 1 where id in (select id from arreio.tenants order by id for update)`;

/** Every tenant's cache holds these, so a change outdates them all. */
export class OperatorSecrets {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  list(): Promise<(typeof operatorSecrets.$inferSelect)[]> {
    return this.#db.control((orm) => orm.select().from(operatorSecrets).execute());
  }

  async put(name: string, sealed: string): Promise<void> {
    const replace = { target: operatorSecrets.name, set: { sealed, updatedAt: sql`now()` } };
    await this.#change((orm) => orm.insert(operatorSecrets).values({ name, sealed }).onConflictDoUpdate(replace));
  }

  /** Says whether there was one. */
  async remove(name: string): Promise<boolean> {
    const gone = await this.#change((orm) =>
      orm.delete(operatorSecrets).where(eq(operatorSecrets.name, name)).returning(),
    );
    return gone.length > 0;
  }

  #change<Result>(work: (orm: Orm) => Promise<Result>): Promise<Result> {
    return this.#db.transaction(async ({ connection, orm }) => {
      connection.query(OUTDATE_ALL);
      return await work(orm);
    });
  }
}
