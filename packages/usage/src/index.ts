import type { Capability } from "@arreio/runtime";
import { section } from "./levels/section.ts";
import { personalData } from "./personal-data.ts";
import { rollup } from "./rollup.ts";
import { routes } from "./routes.ts";

export { csvOf } from "./csv.ts";
export { readTotals } from "./report.ts";

export const usage: Capability = { rollup, routes, sections: [section], personalData };
