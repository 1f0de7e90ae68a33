import { RECALL } from "@arreio/core";
import type { Capability } from "@arreio/runtime";
import { recallForTurn } from "./memories/recall.ts";
import { memoryRoutes } from "./memories/routes.ts";
import { forget, recall, remember } from "./memories/tools.ts";
import { decideMemory } from "./memories/write.ts";
import { personalData } from "./personal-data.ts";
import { checksSection } from "./rules/checks.ts";
import { guidance, rulesSection } from "./rules/config.ts";
import { feedbackRoutes, ratings } from "./rules/feedback.ts";
import { ruleRoutes } from "./rules/routes.ts";
import { decideRule } from "./rules/write.ts";

export const memory: Capability = {
  builtIns: { remember, [RECALL]: recall, forget },
  sections: [rulesSection, checksSection],
  routes: [...memoryRoutes, ...feedbackRoutes, ...ruleRoutes],
  recall: recallForTurn,
  guidance,
  proposals: { memory: decideMemory, rule: decideRule },
  personalData,
  ratings,
};
