import type { Agent, Config } from "./config/config.ts";
import { isOpen, localTime } from "./hours.ts";

// What an agent is told of the tenant's settings. What changes is kept out of its instructions, and so off the cache.

export function settingsNote({ settings }: Config, agent: Agent): string | undefined {
  if (agent.settings.length === 0) return undefined;
  return `The company's settings: ${JSON.stringify(Object.fromEntries(agent.settings.map((key) => [key, settings[key]])))}`;
}

export function situation({ settings: { timezone, hours = {} } }: Config, agent: Agent, now: number) {
  const knowsHours = agent.settings.includes("hours");
  if (!timezone || !(knowsHours || agent.settings.includes("timezone"))) return undefined;
  const states = Object.entries(knowsHours ? hours : {}).map(
    ([name, one]) => ` The hours "${name}" are ${isOpen(one, now) ? "open" : "closed"}.`,
  );
  return `It is ${localTime(now, timezone)} in ${timezone}.${states.join("")}`;
}
