import { z } from "zod";

export const place = z.strictObject({
  in: z.enum(["query", "header", "body"]).describe("With body, the argument is the whole body.").optional(),
  name: z.string().min(1).describe("What the target calls it.").optional(),
  style: z.enum(["comma", "space", "pipe", "brackets"]).describe("How a list or an object is written.").optional(),
});
export type Place = z.infer<typeof place>;

type Layout = { method: string; body?: string; place: Record<string, Place> };

/** Where an argument goes that the URL doesn't use. A `field` is one of the body's. */
export type Destination = Pick<Place, "style"> & { in: NonNullable<Place["in"]> | "field"; name: string };

export function sendsBody({ method, body }: Layout): boolean {
  return body ? body !== "none" : method !== "GET" && method !== "DELETE";
}

/** Whether the body is made of the arguments that have no other place. */
export function hasFields(layout: Layout): boolean {
  return sendsBody(layout) && !Object.values(layout.place).some((given) => given.in === "body");
}

export function placeOf(layout: Layout, argument: string): Destination {
  const given = Object.hasOwn(layout.place, argument) ? layout.place[argument] : undefined;
  return {
    in: given?.in ?? (hasFields(layout) ? "field" : "query"),
    name: given?.name ?? argument,
    style: given?.style,
  };
}

/** Whether one argument could overwrite the other, which may be a bound one. */
export function overlap(a: Destination, b: Destination): boolean {
  if (a.in !== b.in) return false;
  if (a.in === "header") return a.name.toLowerCase() === b.name.toLowerCase();
  return a.in === "body" || a.name === b.name || (a.style === "brackets" && b.name.startsWith(`${a.name}[`));
}
