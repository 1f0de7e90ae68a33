import type { Capability } from "@arreio/runtime";
import { settingsSection } from "./config.ts";
import { pages } from "./pages.ts";
import { personalData } from "./personal-data.ts";
import { publishArtifact } from "./publish.ts";
import { routes } from "./routes.ts";

export const artifacts: Capability = {
  builtIns: { publish_artifact: publishArtifact },
  sections: [settingsSection],
  routes,
  pages,
  personalData,
};
