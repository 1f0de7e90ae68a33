import type { Event } from "../events.ts";
import type { Run } from "../run.ts";
import type { History } from "./history.ts";

/** The `error` of a file that an input rule blocked. */
export const BLOCKED_FILE = "It matched a rule of this agent.";

const MAX_FILES = 50;

/** Keeps track of what has entered a session from outside: files, servers' lists of tools, and untrusted results. */
export function noteOutside(history: History, event: Event, run: Run): History {
  switch (event.type) {
    case "attachment.read": {
      // Code could print what a rule kept from the model.
      const isScreened = event.redacted || ("error" in event && event.error === BLOCKED_FILE);
      const others = history.files.filter(({ id }) => id !== event.file.id);
      const file = "error" in event ? { ...event.file, unread: true as const } : event.file;
      // Even a file that could not be read gives the model its name.
      return { ...history, untrusted: true, files: isScreened ? others : [...others, file].slice(-MAX_FILES) };
    }
    case "tools.discovered":
      return { ...history, members: event.members ?? history.members };
    case "call.nested":
      return event.untrusted ? { ...history, untrusted: true } : history;
    case "call.finished": {
      const call = run.calls.find(({ id }) => id === event.callId);
      return call?.started?.untrusted ? { ...history, untrusted: true } : history;
    }
    default:
      return history;
  }
}
