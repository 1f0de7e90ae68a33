import type { Given } from "./context/given.ts";
import type { Event } from "./events.ts";
import type { JsonObject } from "./json.ts";
import { withSaved } from "./variables.ts";
import type { SessionStatus, Template } from "./words.ts";

/** Where a conversation stands, apart from its runs. */
export interface Session extends Given {
  status: SessionStatus;
  /** Whose it is, and the agent of its first message. Unset until then. */
  opened?: { agent: string; user: string };
  /** The agent that it was last handed to. */
  agent?: string;
  /** When anything was last said, and when anything but a follow-up was. */
  saidAt: number;
  activeAt: number;
  /** Messages that were sent unasked since the user last wrote, and how many of them were follow-ups. */
  unanswered: number;
  followUps: number;
  /** What its tools have saved. */
  vars?: JsonObject;
  /** Some run of its has been given credentials. */
  hasCredentials?: true;
}

export const NEW_SESSION: Session = { status: "open", saidAt: 0, activeAt: 0, unanswered: 0, followUps: 0 };

/** The built-in tool that puts a question to the user. */
export const ASK_USER = "ask_user";

/** The one that calls for a person. */
export const ESCALATE = "escalate";

/** The `code` of a follow-up that had no words. */
export const FOLLOW_UP_FAILED = "follow_up_failed";

const SESSION_EVENTS = [
  "message.added",
  "delivery.failed",
  "session.escalated",
  "session.takenOver",
  "session.handedBack",
  "session.handedOff",
  "session.closed",
  "context.set",
  "credentials.given",
] as const;
export type SessionEvent = Event<(typeof SESSION_EVENTS)[number]>;

export function isSessionEvent(event: Event): event is SessionEvent {
  return (SESSION_EVENTS as readonly string[]).includes(event.type);
}

/** What an event tells the user, if anything. Where a channel cannot send the text, it sends the template. */
export function toldBy(event: Event): { text: string; template?: Template } | undefined {
  if (event.type === "message.added") return { text: event.text, template: event.template };
  if (event.type === "call.waiting") return event.for.kind === "user" ? { text: event.for.question } : undefined;
  return event.type === "run.ended" && !event.quiet ? { text: event.output } : undefined;
}

/** Whether an event is a message from the user. One that was moved to another run has been counted before. */
export function isFromUser(event: Event): event is Event<"input.received" | "input.added"> {
  if (event.type === "input.added") return true;
  return event.type === "input.received" && event.kind === "agent" && !event.parent && !event.movedFrom;
}

export function foldSession(session: Session, event: Event): Session {
  const active = { saidAt: event.at, activeAt: event.at };
  switch (event.type) {
    case "input.received":
    case "input.added": {
      if (!isFromUser(event)) return session;
      const opened = session.opened ?? ("user" in event ? { agent: event.agent, user: event.user } : undefined);
      return { ...session, ...active, opened, unanswered: 0, followUps: 0 };
    }
    case "message.added": {
      const { agent, user, from } = event;
      const opened = session.opened ?? { agent, user };
      const unanswered = session.unanswered + (from === "flow" ? 0 : 1);
      if (from !== "policy") return { ...session, ...active, opened, unanswered };
      return followedUp(session, event.at);
    }
    case "delivery.failed":
      return event.code === FOLLOW_UP_FAILED ? followedUp(session, event.at) : session;
    case "call.waiting":
    case "run.ended":
      return toldBy(event) ? { ...session, ...active } : session;
    case "session.escalated":
      return { ...session, status: "escalated" };
    case "session.takenOver":
      return { ...session, ...active, status: "taken_over" };
    case "session.handedBack":
      return { ...session, ...active, status: "open", unanswered: 0 };
    case "session.handedOff":
      return { ...session, agent: event.agent };
    case "session.closed":
      return { ...session, status: "closed" };
    case "session.forked":
      return { ...session, context: event.context, clientContext: event.clientContext, vars: event.vars };
    case "context.set": {
      const { context = session.context, clientContext = session.clientContext } = event;
      return { ...session, context, clientContext };
    }
    case "credentials.given":
      return { ...session, hasCredentials: true };
    case "call.finished":
    case "call.refused":
      return event.saved ? { ...session, vars: withSaved(session.vars, event.saved) } : session;
    default:
      return session;
  }
}

function followedUp(session: Session, at: number): Session {
  return { ...session, saidAt: at, unanswered: session.unanswered + 1, followUps: session.followUps + 1 };
}
