import { type Awaited, digest } from "@arreio/core";

/** What a signal and its waiter meet under. A callback or a consent is a signal for one call alone. */
export function topicOf(
  awaited: Extract<Awaited, { kind: "signal" }> | { kind: "callback" | "consent" },
  callId = "",
): string {
  return awaited.kind === "signal" ? digest(JSON.stringify([awaited.name, awaited.key])) : `${awaited.kind}:${callId}`;
}

/** Under this, all the calls that lack one credential wait. */
export function topicOfCredential(user: string, name: string): string {
  return `credential:${digest(JSON.stringify([user, name]))}`;
}
