import { t } from "./t.ts";

/** What the API's enum values are called, and the colour that goes with each. */
const WORDS = new Map<string, [label: string, color?: string]>(
  Object.entries({
    queued: [t("Queued")],
    running: [t("Running"), "blue"],
    waiting: [t("Waiting"), "yellow"],
    ended: [t("Ended")],

    completed: [t("Completed"), "teal"],
    max_steps: [t("Too many steps"), "orange"],
    budget_exceeded: [t("Over budget"), "grape"],
    timeout: [t("Timed out"), "pink"],
    no_progress: [t("No progress"), "lime"],
    prompt_too_long: [t("Prompt too long"), "cyan"],
    blocked: [t("Blocked"), "violet"],
    escalated: [t("Escalated"), "yellow"],
    cancelled: [t("Cancelled")],
    failed: [t("Failed"), "red"],

    ok: [t("Done"), "teal"],
    error: [t("Error"), "red"],
    denied: [t("Denied"), "red"],
    unknown: [t("Unknown"), "orange"],
    allowed: [t("Allowed"), "teal"],
    approval: [t("Needs approval"), "yellow"],
    read: [t("Read")],
    reversible: [t("Reversible"), "blue"],
    irreversible: [t("Irreversible"), "orange"],

    tool: [t("Tool call"), "indigo"],
    outcome: [t("Unknown outcome"), "orange"],
    memory: [t("Company memory"), "cyan"],
    rule: [t("Proposed rule"), "grape"],
    pending: [t("Pending"), "yellow"],
    approved: [t("Approved"), "teal"],
    rejected: [t("Rejected"), "red"],
    expired: [t("Expired")],
    withdrawn: [t("Withdrawn")],
    active: [t("Active"), "teal"],
    superseded: [t("Superseded")],
    revoked: [t("Revoked")],
    suspended: [t("Suspended"), "red"],

    open: [t("In progress"), "teal"],
    taken_over: [t("With a person"), "blue"],
    closed: [t("Closed")],

    sending: [t("Sending"), "blue"],
    held: [t("Held"), "yellow"],
    sent: [t("Sent"), "teal"],
    delivered: [t("Delivered"), "teal"],
    met: [t("Met"), "teal"],
    breached: [t("Breached"), "red"],
    passed: [t("Passed"), "teal"],
    up: [t("Good"), "teal"],
    down: [t("Bad"), "red"],
    on: [t("On"), "teal"],
    off: [t("Off")],
  }),
);

// A newer server may send a value that this page does not know.
export const word = (value: string) => WORDS.get(value)?.[0] ?? value;
export const colorOf = (value: string) => WORDS.get(value)?.[1] ?? "gray";
export const choices = (...values: string[]) => values.map((value) => ({ value, label: word(value) }));

export const STOP_REASONS = [
  ...["completed", "max_steps", "budget_exceeded", "timeout", "no_progress"],
  ...["prompt_too_long", "blocked", "escalated", "cancelled", "failed"],
];

const OUTCOMES = new Map([
  ["approved", t("It happened")],
  ["rejected", t("It did not happen")],
]);

export const decisionWord = (kind: string, status: string) =>
  (kind === "outcome" && OUTCOMES.get(status)) || word(status);

const AWAITED = new Map(
  Object.entries({
    approval: t("an approval"),
    user: t("the user's answer"),
    timer: t("a set time"),
    signal: t("a signal"),
    callback: t("a callback"),
    retry: t("the next attempt"),
    consent: t("the user's consent"),
    run: t("a child run"),
    client: t("the client's tool"),
    credential: t("a fresh credential"),
  }),
);

export function awaited(waits: { kind: string }[]): string {
  return [...new Set(waits.map(({ kind }) => AWAITED.get(kind) ?? kind))].join(", ");
}

const WITHHELD = new Map(
  Object.entries({
    agent: t("The agent does not list it."),
    role: t("No role of the user grants it."),
    flag: t("Its flag is off."),
  }),
);

export const whyWithheld = (reason: string) => WITHHELD.get(reason) ?? reason;
