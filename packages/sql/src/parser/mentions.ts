import { isJsonObject, type Json, type JsonObject } from "@arreio/core";
import type { Name } from "../names.ts";
import { Refused } from "../refused.ts";

/** Levels of the parse tree. A chain such as `a || b || c` takes two for each operator. */
const MAX_DEPTH = 2_000;

/** Every kind of node that a query may hold. One that a later parser adds is refused until it is listed here. */
const NODES = new Set(
  `SelectStmt CommonTableExpr ResTarget SortBy GroupingSet GroupingFunc WindowDef JoinExpr RangeVar RangeSubselect
  RangeFunction RangeTableSample RangeTableFunc RangeTableFuncCol ColumnDef ColumnRef ParamRef A_Const A_Star A_Expr
  A_ArrayExpr A_Indices A_Indirection BoolExpr BooleanTest NullTest CaseExpr CaseWhen CoalesceExpr MinMaxExpr RowExpr
  SubLink FuncCall NamedArgExpr SQLValueFunction TypeCast CollateClause XmlExpr XmlSerialize List String Integer Float
  Boolean BitString JsonAggConstructor JsonArgument JsonArrayAgg JsonArrayConstructor JsonArrayQueryConstructor
  JsonBehavior JsonFuncExpr JsonIsPredicate JsonKeyValue JsonObjectAgg JsonObjectConstructor JsonParseExpr
  JsonScalarExpr JsonSerializeExpr JsonTable JsonTableColumn JsonTablePathSpec JsonValueExpr`.split(/\s+/),
);
const CLOCK = /^SVFOP_(CURRENT_|LOCAL)(DATE|TIME)/;
const SAMPLING_METHODS = ["system", "bernoulli"];
/** BETWEEN stands for these. */
const COMPARISONS = ["<", "<=", ">", ">="].map((name) => ({ name }));
const EQUALS = { name: "=" };

/** Everything by which a query reaches into its database. */
export interface Mentions {
  tables: Name[];
  functions: Name[];
  operators: Name[];
  types: Name[];
  /** The `f` of each `x.f`. Where `x` has no such column, Postgres calls `f(x)`, or casts `x` to the type `f`. */
  fields: Field[];
}

/** `ofRow`: what stands before the dot is sure to be a whole row. */
export type Field = Name & { ofRow: boolean };

type Found = Omit<Mentions, "fields"> & {
  /** `of` is the name before the dot, unless that is an expression. */
  fields: (Name & { of?: string })[];
  /** Of each function in a FROM, which stands for a plain value if it returns one. */
  aliases: (string | undefined)[];
};

/** Walks every key of the tree, so that no clause can be overlooked. Refuses whatever is more than a read. */
export function mentionsOf(tree: Json): Mentions {
  const found: Found = { tables: [], functions: [], operators: [], types: [], fields: [], aliases: [] };

  function visit(node: Json | undefined, ctes: Ctes | undefined, depth: number): void {
    if (depth > MAX_DEPTH) throw tooDeep();
    if (Array.isArray(node)) for (const item of node) visit(item, ctes, depth);
    if (!isJsonObject(node)) return;

    const { withClause, ...rest } = node;
    const visible = isJsonObject(withClause) ? visitCtes(withClause, ctes, depth) : ctes;
    if (typeof node.relname === "string" && !isCte(node, visible))
      found.tables.push(nameOf([node.catalogname, node.schemaname, node.relname]));
    for (const [key, child] of Object.entries(rest)) {
      note(found, key, child);
      visit(child, visible, depth + 1);
    }
  }

  /** A CTE sees the ones before it, or with RECURSIVE all of them. Elsewhere its name is a real table's. */
  function visitCtes(clause: JsonObject, outer: Ctes | undefined, depth: number): Ctes {
    const ctes = clause.ctes as { CommonTableExpr: { ctename: string } }[];
    const names = ctes.map(({ CommonTableExpr }) => CommonTableExpr.ctename);
    const scope = { names: new Set(clause.recursive ? names : []), outer };
    for (const cte of ctes) {
      visit(cte, scope, depth + 1);
      scope.names.add(cte.CommonTableExpr.ctename);
    }
    return scope;
  }

  visit(tree, undefined, 0);
  const aliases = new Set(found.aliases);
  // A function with no alias gets a name from Postgres, which could be any of them.
  const isRow = (of?: string) => of !== undefined && !aliases.has(of) && !aliases.has(undefined);
  return {
    tables: distinct(found.tables),
    functions: distinct(found.functions),
    operators: distinct(found.operators),
    types: distinct(found.types),
    fields: distinct(found.fields.map(({ name, of }) => ({ name, ofRow: isRow(of) }))),
  };
}

function distinct<Item>(items: Item[]): Item[] {
  return [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];
}

export function tooDeep(): Refused {
  return new Refused("The query is nested too deeply. Split it with WITH.");
}

export function notASelect(node: string): Refused {
  const kind = node.replace(/Stmt$/, "").replace(/\B[A-Z]/g, " $&");
  return new Refused(`Only SELECT is allowed, at any depth. This query has ${kind.toUpperCase()}.`);
}

interface Ctes {
  names: Set<string>;
  outer: Ctes | undefined;
}

function isCte(table: JsonObject, ctes: Ctes | undefined): boolean {
  if (!ctes || table.schemaname !== undefined) return false;
  return ctes.names.has(table.relname as string) || isCte(table, ctes.outer);
}

/** A key with a capital is the kind of the node under it. The others are a node's own fields. */
function note(found: Found, key: string, child: Json): void {
  if (/^[A-Z]/.test(key) && !NODES.has(key)) throw notASelect(key);
  const node = child as JsonObject;
  switch (key) {
    case "intoClause":
      throw new Refused("SELECT INTO makes a table, and is not allowed.");
    case "lockingClause":
      throw new Refused("FOR UPDATE and FOR SHARE lock rows, and are not allowed.");
    case "SQLValueFunction":
      if (CLOCK.test(node.op as string)) return;
      throw new Refused(`${`${node.op}`.replace("SVFOP_", "")} is not allowed. Put a column of that name in quotes.`);
    case "RangeTableSample":
      if (SAMPLING_METHODS.includes(words(node.method).join("."))) return;
      throw new Refused("TABLESAMPLE is allowed only with SYSTEM or BERNOULLI.");
    case "funcname":
      return void found.functions.push(nameOf(words(child)));
    case "typeName":
      return void found.types.push(nameOf(words(node.names)));
    case "A_Expr":
      if (`${node.kind}`.includes("BETWEEN")) found.operators.push(...COMPARISONS);
      else found.operators.push(nameOf(words(node.name)));
      return;
    // Postgres looks these up by the name "=", though the query does not have it.
    case "usingClause":
    case "isNatural":
      return void found.operators.push(EQUALS);
    case "CaseExpr":
      if (node.arg) found.operators.push(EQUALS);
      return;
    case "SubLink":
      if (node.testexpr && !node.operName) found.operators.push(EQUALS);
      return;
    case "RangeFunction":
      return void found.aliases.push((node.alias as { aliasname: string } | undefined)?.aliasname);
    case "operName":
    case "useOp":
      return void found.operators.push(nameOf(words(child)));
    case "ColumnRef": {
      const [of, name] = words((node.fields as Json[]).slice(-2));
      if (name !== undefined) found.fields.push({ name, of });
      return;
    }
    case "indirection":
      for (const name of words(child)) found.fields.push({ name });
  }
}

function words(list: Json | undefined): string[] {
  return (list as { String?: { sval: string } }[]).flatMap((item) => item.String?.sval ?? []);
}

/** A first part of three is the database's name, and Postgres refuses any but its own. */
function nameOf(parts: (Json | undefined)[]): Name {
  return { schema: parts.at(-2) as string | undefined, name: parts.at(-1) as string };
}
