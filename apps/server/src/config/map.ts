import type { ActionMap } from "@arreio/contract";
import { type Config, type Entrance, type JsonObject, mapOf } from "@arreio/core";

/** The keys whose entries start sessions with an agent. */
const OPENERS = { schedules: "schedule", channels: "channel" } as const;

/** `written` is the document that `config` was compiled from. */
export function actionMapOf(config: Config, written: JsonObject): ActionMap {
  const outer = Object.entries(OPENERS).flatMap(([key, kind]) =>
    [...(config.sections.get(key) ?? [])].map(([name, entry]): Entrance => {
      const { agent, user } = entry as { agent: string; user?: string };
      return { kind, name, user, to: agent };
    }),
  );
  const own = new Set(Object.keys(written.tools ?? {}));
  return mapOf(config, ({ name, member }) => own.has(member?.group ?? name), outer);
}
