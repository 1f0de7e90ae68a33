/** In `user_id` and `model`, which are in the key and so cannot be null. */
export const NONE = "";

/** Ends an insert into `usage`, so that it adds to a row that is there. */
export const OR_ADD = `
  on conflict (scope, period, user_id, agent, model, lane) do update set counts = usage.counts || (
    select jsonb_object_agg(key, value::numeric + coalesce((usage.counts -> key)::numeric, 0))
    from jsonb_each(excluded.counts))`;

/** An expression for the sum of the `counts` of `rows`, which is what follows a `from`. */
export function sumOf(rows: string): string {
  return `(
    select coalesce(jsonb_object_agg(key, amount), '{}') from (
      select key, sum(value::numeric) as amount
      from (select counts from ${rows}) parts, jsonb_each(parts.counts) group by key) sums)`;
}

/** Postgres expects 100 keys in each row, and would then spend longer compiling a sum than making it. */
export const NO_JIT = "set local jit = off";
