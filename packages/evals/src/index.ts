import type { Capability } from "@arreio/runtime";
import { personalData } from "./personal-data.ts";
import { replayRoute } from "./replay/route.ts";
import { evalRoutes } from "./routes.ts";

export const evals: Capability = { routes: [replayRoute, ...evalRoutes], personalData };
