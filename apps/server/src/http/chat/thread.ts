import { callResult, decision, newRun } from "@arreio/contract";
import {
  AlreadySettled,
  fitTransfer,
  invalid,
  MAX_OPEN_RUNS,
  NotAwaited,
  Refusal,
  type Sent,
  type Thread,
  View,
  waitingIn,
} from "@arreio/runtime";
import type { SessionRow } from "@arreio/store";
import { parseFields } from "../../issues.ts";
import type { Services } from "../../services.ts";
import { files } from "../../sources.ts";
import { type Caller, deciderOf } from "../access.ts";
import { parseOrRefuse } from "../bodies.ts";
import { oncePer } from "../idempotency.ts";
import { AlreadyClaimed, claimCall, decideApproval, reportResult } from "../operations/settle.ts";
import { sendMessage } from "../operations/start.ts";
import { ownedRun } from "../owned.ts";
import { presentRun } from "../present.ts";
import { fingerprint } from "../transfers.ts";

/** How far back a client's answer is looked for, and how much history it is given. */
const RECENT_EVENTS = 500;
const RECENT_RUNS = MAX_OPEN_RUNS;

/** Needs none of its files to be kept yet. */
export function checked({ text, tier, files }: Sent) {
  const parsed = parseFields(newRun, { input: text, tier, attachments: files?.map(() => "") });
  if (!parsed.problems) return parsed.data;
  throw invalid(
    parsed.problems.map(({ path, message }) => ({ path: path[0] === "input" ? "message" : "files", message })),
  );
}

export function threadOf(services: Services, caller: Caller, row: SessionRow): Thread {
  const { store, runtime, followers } = services;
  const { tenant, isAdmin } = caller;
  const { id, user } = row;
  const session = { tenant, id };
  const always = oncePer(caller, [], undefined, () => null);
  const unlessSettled = (error: unknown) => {
    if (!(error instanceof AlreadySettled || error instanceof NotAwaited || error instanceof AlreadyClaimed))
      throw error;
  };

  async function upload({ files: given = [], key }: Sent): Promise<string[] | undefined> {
    if (given.length === 0) return undefined;
    const ids: string[] = [];
    const first = await oncePer(caller, ["upload", id], key, () => given.map(fingerprint))("", (receipt) =>
      tenant.transaction(
        async (tx) => {
          for (const file of given) {
            const added = await files.add(tenant, tx, user, fitTransfer(file));
            if ("error" in added) throw new Refusal(409, "storage_full", added.error);
            ids.push(added.id);
          }
          tx.amendReceipt(ids.join());
        },
        { receipt },
      ),
    );
    return first ? first.split(",") : ids;
  }

  return {
    id,
    activeAgent: row.activeAgent ?? row.agent,
    isClosed: row.status === "closed",

    async send(sent) {
      const message = { ...checked(sent), attachments: await upload(sent) };
      const once = oncePer(caller, ["send", id], sent.key, () => [sent.text, message.attachments ?? null]);
      return sendMessage(services, caller, id, message, once);
    },

    decide: async (approvalId, given) =>
      decideApproval(services, caller, approvalId, parseOrRefuse(decision, given), always).catch(unlessSettled),
    report: async (runId, given) =>
      reportResult(services, caller, runId, parseOrRefuse(callResult, given), always).catch(unlessSettled),

    claim: async (runId, callId) =>
      (await claimCall(services, caller, runId, callId).then(() => true, unlessSettled)) ?? false,

    follow: (seq, signal) => followers.follow(session, new View({ seq, sent: 0 }, { seesAll: isAdmin }), signal),
    waiting: async () => waitingIn(await runtime.host.read(session), Date.now(), deciderOf(caller), isAdmin),

    async approvalIds() {
      const asked = await store.runs.lastEvents(tenant, id, {
        types: ["approval.requested"],
        seq: 0,
        limit: RECENT_EVENTS,
      });
      return asked.map(({ approvalId }) => approvalId);
    },

    async after(waitIds) {
      const all = await store.runs.lastEvents(tenant, id, { types: ["run.waiting"], seq: 0, limit: RECENT_EVENTS });
      const wanted = new Set(waitIds);
      const seen = new Set<string>();
      const began = all.filter(({ runId, for: waits }) => {
        const fresh = waits.filter((wait) => wanted.has(wait.id) && !seen.has(runId + wait.id));
        for (const wait of fresh) seen.add(runId + wait.id);
        return fresh.length > 0;
      });
      // A child's wait is repeated by each run above it, the user's own last.
      const last = began.at(-1);
      return last && { runId: last.runId, seq: last.seq };
    },

    async latest() {
      const runs = await store.runs.latest(tenant, id, RECENT_RUNS);
      const run = runs.find(({ status }) => status !== "ended") ?? runs[0];
      if (!run) return undefined;
      const types = ["input.received" as const, "input.added" as const];
      const inputs = await store.runs.lastEvents(tenant, id, { types, seq: run.firstSeq, limit: RECENT_EVENTS });
      const children = inputs.filter((input) => "parent" in input && input.parent?.root === run.id);
      const family = [run.id, ...children.map(({ runId }) => runId)];
      const answer = inputs.findLast((input) => "answers" in input && input.answers && family.includes(input.runId));
      return { runId: run.id, seq: answer?.seq ?? run.firstSeq, isOpen: run.status !== "ended" };
    },

    async hasActed({ runId, seq }) {
      const calls = await store.runs.lastEvents(tenant, id, { types: ["call.started"], seq, limit: RECENT_EVENTS });
      return calls.length === RECENT_EVENTS || calls.some((call) => call.runId === runId && call.effect !== "read");
    },

    run: async (runId) => presentRun(await ownedRun(services, caller, runId), caller),

    async messages() {
      const runs = await store.runs.latest(tenant, id, RECENT_RUNS);
      const byRun = await store.runs.messages(tenant, id, runs[RECENT_RUNS - 1]?.firstSeq ?? 0, 2 * RECENT_RUNS);
      return byRun.flatMap(([, messages]) => messages);
    },
  };
}
