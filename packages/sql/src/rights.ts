import { ADMIN_ROLE } from "@arreio/core";
import { isSystem, type Name } from "./names.ts";
import type { SqlSpec } from "./schema.ts";

type Grants = Pick<SqlSpec, "tables" | "functions">;

/** What one user may read and call. Each of `versions` must allow it: the run's own config, and the present one. */
export class Rights {
  readonly #tables: Required<Name>[][];
  readonly #functions: Required<Name>[][];

  constructor(versions: Grants[], roles: readonly string[]) {
    const holds = (role: string) => roles.includes(role) || roles.includes(ADMIN_ROLE);
    this.#tables = versions.map(({ tables }) =>
      Object.entries(tables).flatMap(([role, granted]) => (holds(role) ? granted : [])),
    );
    this.#functions = versions.map(({ functions }) => functions);
  }

  /** Those in which the user may read something, in the config's order. */
  get schemas(): string[] {
    const [first = [], ...others] = this.#tables.map((granted) => granted.map(({ schema }) => schema));
    return [...new Set(first)].filter((schema) => others.every((schemas) => schemas.includes(schema)));
  }

  /** Those of the tables that are granted one by one. */
  get tableNames(): string[] {
    return this.#tables.flat().map(({ name }) => name);
  }

  /** With no schema: whether some table of this name could be one. */
  mayRead(table: Name): boolean {
    // Tools keep their own books under this prefix, as in _prisma_migrations.
    const isOrdinary = !table.name.startsWith("_");
    const covers = ({ schema, name }: Name) =>
      schema === (table.schema ?? schema) && (name === table.name || (name === "*" && isOrdinary));
    return !isSystem(table) && this.#tables.every((granted) => granted.some(covers));
  }

  /** Whether the config adds this function to those that are always allowed. With no schema: one of this name. */
  lists(called: Name): boolean {
    const covers = ({ schema, name }: Name) => schema === (called.schema ?? schema) && name === called.name;
    return this.#functions.every((listed) => listed.some(covers));
  }
}
