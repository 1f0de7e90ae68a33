import { type Approval, ArreioError, type Decision } from "@arreio/client";
import { connect } from "../connect.ts";
import { exactJson, oneLine, type Reporting, report } from "../output.ts";

type Options = Reporting & { user?: string; reason?: string };

const OTHER_KIND = {
  tool: "That approval asks whether a call happened. Answer it with: arreio approvals settle.",
  outcome: "That approval asks whether a call may be made. Answer it with: arreio approvals approve, or reject.",
};

export async function listApprovals(options: Options & { status: Approval["status"] }): Promise<void> {
  const data: Approval[] = [];
  for await (const approval of approvals(options).list({ status: options.status })) data.push(approval);
  if (options.json) report(options, { data, nextCursor: null }, []);
  else if (data.length > 0) console.log(data.map(describe).join("\n\n"));
  else console.error(`No ${options.status} approvals.`);
}

export async function approveOrReject(id: string, approved: boolean, options: Options): Promise<void> {
  const decided = await decide(id, "tool", { approved }, options);
  report(options, decided, [`${approved ? "Approved" : "Rejected"}: ${decided.summary}`]);
}

export async function settle(id: string, happened: boolean, options: Options & { result?: unknown }): Promise<void> {
  const decided = await decide(id, "outcome", { happened, result: options.result }, options);
  report(options, decided, [`Settled: the call to ${decided.tool} ${happened ? "happened" : "did not happen"}.`]);
}

function approvals({ user }: Options) {
  const client = connect("a tenant's key or a user's token");
  return (user === undefined ? client : client.as(user)).approvals;
}

async function decide(
  id: string,
  kind: keyof typeof OTHER_KIND,
  decision: Decision,
  options: Options,
): Promise<Approval> {
  try {
    return await approvals(options).decide(id, { ...decision, reason: options.reason });
  } catch (error) {
    const field = error instanceof ArreioError ? error.problem.errors?.[0]?.path : undefined;
    throw field === "approved" || field === "happened" ? new Error(OTHER_KIND[kind]) : error;
  }
}

/** Only the id starts a line, so that no text in an approval can pass for another. Nothing is cut short. */
function describe(approval: Approval): string {
  const { id, kind, status, summary, tool, input, lookup, user, createdAt, expiresAt, decidedBy, reason } = approval;
  const rows = {
    Call: tool && `${tool} ${exactJson(input)}`,
    Proposed: !tool && exactJson(input),
    Lookup: lookup !== undefined && exactJson(lookup),
    Warning: approval.afterUnknown && "an earlier call of this tool may have happened, and this one may repeat it",
    Why: approval.afterUntrusted && "its session holds text from outside, which may have prompted this call",
    Asked: user ? `${createdAt}, ${tool ? "in a run of" : "by"} ${user}` : createdAt,
    Expires: status === "pending" && expiresAt,
    Decided: decidedBy && `by ${decidedBy}${reason ? `: ${reason}` : ""}`,
    Answer: status === "pending" && (kind === "outcome" ? "with settle" : "with approve or reject"),
  };
  const details = Object.entries(rows).flatMap(([label, text]) => (text ? `  ${label.padEnd(9)}${oneLine(text)}` : []));
  return [`${id}  ${oneLine(summary)}`, ...details].join("\n");
}
