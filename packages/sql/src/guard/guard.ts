import { CATALOG, type Name, written } from "../names.ts";
import type { Mentions } from "../parser/mentions.ts";
import { Refused } from "../refused.ts";
import type { Rights } from "../rights.ts";
import type { Definition } from "./definitions.ts";
import { PURE_FUNCTIONS } from "./functions.ts";

/** Casting to these turns numbers into the names of any table, role or function. `_x` is the array of `x`. */
const CATALOG_TYPE = /^(reg(?!config$)|aclitem$|pg_|_)/;

/** What can be refused by its name alone, before the database is reached. */
export function checkNames({ tables, functions, operators }: Mentions, rights: Rights): void {
  for (const table of tables) if (!rights.mayRead(table)) throw noSuchTable(table);
  for (const called of functions) {
    const isPure = (called.schema ?? CATALOG) === CATALOG && PURE_FUNCTIONS.has(called.name);
    if (!isPure && !rights.lists(called))
      throw new Refused(`The function ${written(called)} does not exist, or is not allowed.`);
  }
  for (const { schema = CATALOG, name } of operators)
    if (schema !== CATALOG) throw new Refused(`The operator ${schema}.${name} is not allowed.`);
}

/**
 * What those names mean in this database. Postgres picks among functions of one name by their arguments' types,
 * which only it knows, so each one that it could pick must be allowed.
 */
export function checkMeanings(mentions: Mentions, definitions: Definition[], rights: Rights): void {
  const byName = new Map<string, Definition[]>();
  for (const found of definitions) byName.set(found.name, [...(byName.get(found.name) ?? []), found]);
  const meanings = <Kind extends Definition["kind"]>(kind: Kind, { schema, name }: Name) =>
    (byName.get(name) ?? []).filter(
      (found): found is Definition & { kind: Kind } => found.kind === kind && found.schema === (schema ?? found.schema),
    );
  const isAllowed = (found: Definition & { kind: "function" }) =>
    rights.lists(found) || (PURE_FUNCTIONS.has(found.name) && (found.schema === CATALOG || found.inExtension));

  for (const table of mentions.tables) {
    const all = meanings("table", table);
    const readable = all.find((found) => found.hasRows && rights.mayRead(found));
    if (!readable) throw noSuchTable(table);
    if (readable !== all[0]) throw new Refused(`Write ${written(table)} with its schema: ${written(readable)}.`);
  }
  for (const type of mentions.types) {
    const [meant] = meanings("type", type);
    if (!meant || !isUsable(meant, rights))
      throw new Refused(`The type ${written(type)} does not exist, or is not allowed.`);
  }
  for (const called of mentions.functions) {
    const rival = meanings("function", called).find((found) => !isAllowed(found));
    if (!rival) continue;
    const instead = PURE_FUNCTIONS.has(called.name) ? ` For Postgres's own, write ${CATALOG}.${called.name}.` : "";
    throw new Refused(`${called.name} could mean the function ${written(rival)}, which is not allowed.${instead}`);
  }
  for (const operator of mentions.operators) {
    const rival = meanings("operator", operator).find((found) => !found.inExtension && !rights.lists(found.calls));
    if (!rival) continue;
    throw new Refused(
      `${operator.name} could call the function ${written(rival.calls)}, which is not allowed. ` +
        `For Postgres's own operator, write OPERATOR(${CATALOG}.${operator.name}).`,
    );
  }
  for (const field of mentions.fields) {
    // Extensions name their casts after their types, and so do many columns: geometry, vector.
    const isCall = meanings("function", field)
      .filter((found) => found.isUnary && (found.takesRow || !field.ofRow))
      .some((found) => !isAllowed(found) && !(found.inExtension && found.isImmutable));
    const isCast = !field.ofRow && meanings("type", field).some((type) => !type.isComposite && !isUsable(type, rights));
    if (!isCall && !isCast) continue;
    throw new Refused(
      `.${written(field)} could be read as a function that is not allowed. If it is a column, write it with no table.`,
    );
  }
}

/** A database's own type shows its fields or its values, so it must belong to what the user may read. */
function isUsable(type: Definition & { kind: "type" }, rights: Rights): boolean {
  if (type.isTable) return rights.mayRead(type);
  if (type.schema === CATALOG) return !CATALOG_TYPE.test(type.name);
  return type.inExtension || [type, ...type.usedBy].some((name) => rights.mayRead(name));
}

/** The same whether or not the table exists. */
export function noSuchTable(table: Name): Refused {
  return new Refused(`There is no table ${written(table)} that you may read. Send describe: "*" for a list.`);
}
