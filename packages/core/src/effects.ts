import type { Event, Undoable } from "./events.ts";

/** A run's calls that can be undone, in the order that they started. One has a `result` once it is known to have happened. */
export type Effects = readonly (Omit<Undoable, "result"> & Partial<Undoable>)[];

export function trackEffects(effects: Effects, event: Event): Effects {
  if (event.type === "call.started" && event.undoable) {
    const { callId, tool, input, bound, vars } = event;
    const sent = { callId, tool, input: { ...input, ...bound }, vars };
    return [...effects.filter((effect) => effect.callId !== callId), sent];
  }
  if (event.type === "child.ended") return [...effects, ...(event.effects ?? [])];
  // Only an outcome's approval has a result, and only if the call happened.
  const happened = (event.type === "call.finished" && event.status === "ok") || event.type === "approval.decided";
  if (!happened || event.result === undefined) return effects;
  const gave = { result: event.result, whole: "whole" in event ? event.whole : undefined };
  return effects.map((effect) => (effect.callId === event.callId ? { ...effect, ...gave } : effect));
}

export function undoables(effects: Effects): Undoable[] {
  return effects.filter((effect): effect is Undoable => effect.result !== undefined);
}
