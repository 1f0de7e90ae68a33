const FLOORS = ["minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties"];
const CEILINGS = ["maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties"];
/** Whether a change to one of these lets more through cannot be told, so any counts as tighter. */
const OPAQUE = ["pattern", "format", "multipleOf", "uniqueItems"];

/** All that worked with the `released` outline and would not with the `present` one, as "place: what happened". */
export function breaks(released, present) {
  const open = new Set();

  /** An input must still take all that it took. An output must still give all that it gave, in the same types. */
  function compare(before, after, place, input) {
    const pair = before.$ref && after.$ref && `${before.$ref} ${after.$ref}`;
    if (open.has(pair)) return [];
    if (pair) open.add(pair);
    const [olds, news] = [variants(before, released.shapes), variants(after, present.shapes)];
    const found = olds.flatMap((old) => {
      const tag = olds.length > 1 ? tagOf(old) : undefined;
      const at = tag ? `${place}[${tag.value}]` : place;
      const sameType = news.filter((next) => (input ? holds(next, old) : holds(old, next)));
      if (sameType.length === 0) return [`${at}: ${news.length > 0 ? "changed its type" : "is no longer allowed"}`];
      const heirs = sameType.filter((next) => !tag || !next.type || hasTag(next, tag));
      if (heirs.length === 0) return [`${at}: was removed`];
      return heirs.map((next) => compareVariant(old, next, at, input)).sort((a, b) => a.length - b.length)[0];
    });
    if (!input && news.some((next) => !olds.some((old) => holds(old, next)))) found.push(`${place}: changed its type`);
    open.delete(pair);
    return found;
  }

  function compareVariant(old, next, place, input) {
    if (input && Object.keys(next).length === 0) return [];
    const found = [];
    for (const [key, schema] of Object.entries(old.properties ?? {})) {
      const heir = next.properties?.[key];
      found.push(...(heir ? compare(schema, heir, `${place}/${key}`, input) : [`${place}/${key}: was removed`]));
    }
    for (const key of ["items", "additionalProperties", ...(input ? ["propertyNames"] : [])]) {
      if (old[key] === false || (old[key] === undefined && next[key] === undefined)) continue;
      const anything = key === "propertyNames" ? { type: "string" } : true;
      found.push(...compare(old[key] ?? anything, next[key] ?? anything, `${place}/*`, input));
    }
    for (const value of old.enum ?? [])
      if (next.enum && !next.enum.includes(value)) found.push(`${place}: lost the value ${JSON.stringify(value)}`);

    const [from, to, change] = input ? [next, old, "is newly required"] : [old, next, "may now be missing"];
    for (const key of from.required ?? [])
      if (!to.required?.includes(key) && (input || next.properties?.[key])) found.push(`${place}/${key}: ${change}`);
    return input ? [...found, ...tightened(old, next).map((key) => `${place}: has a tighter ${key}`)] : found;
  }

  function tagOf({ required = [], properties = {} }) {
    for (const key of required) {
      const [only, other] = variants(properties[key] ?? true, released.shapes);
      if (!other && only?.enum?.length === 1) return { key, value: only.enum[0] };
    }
  }

  function hasTag({ properties }, { key, value }) {
    return variants(properties?.[key] ?? false, present.shapes).some((variant) => variant.enum?.includes(value));
  }

  const found = ["takes", "gives"].flatMap((side) =>
    Object.entries(released[side]).flatMap(([name, schema]) => {
      const heir = present[side][name];
      return heir ? compare(schema, heir, `${name} ${side} `, side === "takes") : [`${name}: was removed`];
    }),
  );
  return [...new Set(found)];
}

/** A schema as its alternatives, each with at most one type. */
function variants(schema, shapes) {
  if (typeof schema === "boolean") return schema ? [{}] : [];
  if (schema.$ref) return variants(shapes[schema.$ref], shapes);
  const { anyOf, oneOf, allOf = [], const: constant, ...own } = schema;
  if (constant !== undefined) own.enum = [constant];
  const typed = Array.isArray(own.type) ? own.type.map((type) => ({ ...own, type })) : [own];
  return [anyOf, oneOf, ...allOf.map((part) => [part])].filter(Boolean).reduce((merged, choices) => {
    const options = choices.flatMap((choice) => variants(choice, shapes));
    return merged.flatMap((one) => options.map((other) => both(one, other)));
  }, typed);
}

function both(one, other) {
  const merged = { ...one, ...other };
  if (one.properties) merged.properties = { ...one.properties, ...other.properties };
  if (one.required) merged.required = [...one.required, ...(other.required ?? [])];
  return merged;
}

function holds(wide, narrow) {
  return !wide.type || wide.type === narrow.type || (wide.type === "number" && narrow.type === "integer");
}

function tightened(old, next) {
  return [
    ...FLOORS.filter((key) => next[key] > (old[key] ?? -Infinity)),
    ...CEILINGS.filter((key) => next[key] < (old[key] ?? Infinity)),
    ...OPAQUE.filter((key) => next[key] !== undefined && next[key] !== old[key]),
    ...(next.enum && !old.enum ? ["enum"] : []),
  ];
}
