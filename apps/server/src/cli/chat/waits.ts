import { type Approval, type Arreio, ArreioError, type Run } from "@arreio/client";
import { exactJson, plain } from "../output.ts";
import type { Screen } from "./transcript.ts";

type WaitingFor = NonNullable<Run["waitingFor"]>;

const AWAITED: Record<string, string> = {
  approval: "an approval",
  user: "your answer",
  timer: "some time to pass",
  signal: "a signal from another system",
  callback: "a tool to call back",
  consent: "your consent",
  client: "your app to run a tool",
  retry: "the time to try again",
};

const CANNOT_RUN = "This tool runs in the user's app, and they are in a terminal, which cannot run it.";

/** The session's waiting runs, and the calls in them that the user is asked to confirm. */
export class Waits {
  readonly #client: Arreio;
  readonly #screen: Screen;
  readonly #byRun = new Map<string, { toConfirm: Approval[]; clientCalls: string[] }>();
  #offered: Approval | undefined;

  constructor(client: Arreio, screen: Screen) {
    this.#client = client;
    this.#screen = screen;
  }

  get any(): boolean {
    return this.#byRun.size > 0;
  }

  async begin(runId: string, waits: WaitingFor): Promise<void> {
    const own: Approval[] = [];
    for (const { kind, id, question, url } of waits) {
      if (kind === "run") continue;
      const approval = kind === "approval" ? await this.#toConfirm(id) : undefined;
      if (approval) own.push(approval);
      if (question) this.#screen.say(`${plain(question)}\n`);
      if (url) this.#screen.say(`Open this link to connect your account: ${plain(url)}\n`);
      const awaited = approval ? "your confirmation" : (AWAITED[kind] ?? kind);
      this.#screen.remark(`Waiting for ${awaited}${kind === "approval" ? `: ${id}` : ""}`);
    }
    const clientCalls = waits.filter(({ kind }) => kind === "client").map(({ id }) => id);
    this.#byRun.set(runId, { toConfirm: own, clientCalls });
  }

  needsClient(runId: string): boolean {
    return Boolean(this.#byRun.get(runId)?.clientCalls.length);
  }

  /** Fails the run's calls of client tools, so that it goes on without them. */
  async decline(runId: string): Promise<void> {
    for (const callId of this.#byRun.get(runId)?.clientCalls.splice(0) ?? []) {
      this.#screen.remark("A terminal cannot run that tool, and the agent is told so");
      await this.#client.runs.report(runId, { callId, error: CANNOT_RUN }).catch((error) => {
        if (!(error instanceof ArreioError && error.code === "already_settled")) throw error;
      });
    }
  }

  end(runId: string): void {
    this.#byRun.delete(runId);
  }

  /** Shows one call to confirm at a time, so that there is no doubt which one `decide` is about. */
  offer(): void {
    const next = [...this.#byRun.values()].flatMap(({ toConfirm }) => toConfirm)[0];
    if (next && next !== this.#offered) {
      this.#screen.remark(`To confirm: ${next.summary}`);
      this.#screen.remark(`The call: ${next.tool} ${exactJson(next.input)}`);
      if (next.afterUntrusted) this.#screen.remark("Text from outside, such as a file, may have prompted it.");
      this.#screen.remark("Type /approve, or /reject and a reason if you have one.");
    }
    this.#offered = next;
  }

  /** Returns the run that this wakes, if any. */
  async decide(approved: boolean, reason: string | undefined): Promise<string | undefined> {
    if (!this.#offered) return void this.#screen.remark("There is nothing for you to confirm.");
    try {
      return (await this.#client.approvals.decide(this.#offered.id, { approved, reason })).runId;
    } catch (error) {
      if (!(error instanceof ArreioError && [409, 422].includes(error.status))) throw error;
      return void this.#screen.remark(error.message);
    }
  }

  async #toConfirm(id: string): Promise<Approval | undefined> {
    const approval = await this.#client.approvals.get(id).catch((error) => {
      if (!(error instanceof ArreioError && error.status === 403)) throw error;
    });
    return approval?.status === "pending" && approval.by.includes("requester") ? approval : undefined;
  }
}
