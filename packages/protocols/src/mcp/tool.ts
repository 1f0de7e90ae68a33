import { randomUUID } from "node:crypto";
import { externalId } from "@arreio/contract";
import { type AskedApproval, invalidField, type Placed, type ProtocolRequest, type Thread } from "@arreio/runtime";
import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type ServerContext,
} from "@modelcontextprotocol/server";
import { z } from "zod";
import { noticesOf, waitNotice } from "../notices.ts";
import { type Answer, goOn } from "../reply/answers.ts";
import { LOST } from "../reply/parts.ts";
import { replyOf } from "../reply/reply.ts";
import { wholeReply } from "../reply/whole.ts";

export const question = z.object({
  message: z.string().describe("What to tell the agent. Leave it out to get the thread's latest answer.").optional(),
  thread: externalId.describe("Goes on in the conversation that an earlier result named.").optional(),
});
type Question = z.infer<typeof question>;
type McpRequest = ServerContext["mcpReq"];

const confirmation = z.object({ approve: z.boolean().describe("Make this call.") });

export async function askAgent(
  request: ProtocolRequest,
  agent: string,
  given: Question,
  { mcpReq }: ServerContext,
): Promise<CallToolResult | InputRequiredResult> {
  // A call comes again with the user's decisions. Its state names the thread, and so is no more than the client may say.
  const again = mcpReq.requestState<string>();
  const threadId = again ?? given.thread ?? randomUUID();
  const result = (text: string, about: object, isError = false): CallToolResult => {
    const structuredContent = { text, thread: threadId, ...about };
    return {
      content: [text, `thread: ${threadId}`].map((text) => ({ type: "text", text })),
      structuredContent,
      isError,
    };
  };

  try {
    const message = again === undefined ? given.message : undefined;
    const { thread, from } = await take(request, agent, threadId, message, decisionsIn(mcpReq));
    const reply = replyOf(request, thread, from, { canRun: () => false });
    const { text, stop } = await wholeReply(reply, progressOf(mcpReq));
    const about = { sessionId: thread.id, runId: from.runId };
    if (stop.type === "lost") return result(LOST, about, true);
    if (stop.type === "ended") {
      const { stopReason, data } = stop.end;
      return result(text, { ...about, status: "ended", stopReason, data }, stopReason === "failed");
    }

    const { approvals, others } = stop;
    const wasDismissed = approvals.some(({ approvalId }) => mcpReq.inputResponses?.[approvalId]);
    if (approvals.length > 0 && canAskUser(mcpReq) && !wasDismissed) return askUser(threadId, approvals);
    const { config } = request.tenant;
    const notice = approvals.length > 0 ? noticesOf(config).approval : others.length > 0 && waitNotice(config, others);
    const approvalIds = approvals.map(({ approvalId }) => approvalId);
    return result([text, notice].filter(Boolean).join("\n\n"), { ...about, status: "waiting", approvalIds });
  } catch (error) {
    const { detail, code } = request.problemFor(error);
    return result(detail, { code }, true);
  }
}

async function take(
  { chat }: ProtocolRequest,
  agent: string,
  externalId: string,
  text: string | undefined,
  decisions: Answer[],
): Promise<{ thread: Thread; from: Placed }> {
  if (text !== undefined) {
    const thread = await chat.open(agent, { text }, { externalId });
    return { thread, from: await thread.send({ text }) };
  }
  const thread = await chat.find(agent, { externalId });
  const from = await thread?.latest();
  if (decisions.length > 0) {
    const decided = await goOn(thread, decisions);
    // A request for input carries no text, so the caller has none of this reply yet.
    return from?.runId === decided.from.runId ? { ...decided, from } : decided;
  }
  if (!thread || !from) throw invalidField("message", "is required, unless thread names a conversation");
  return { thread, from };
}

/** The caller of a tool is a model. Only what its application asks of the user, apart from it, can confirm a call. */
function askUser(threadId: string, approvals: AskedApproval[]): InputRequiredResult {
  const asked = approvals.map(({ approvalId, summary, tool, input }) => {
    const message = `${summary}\n${tool} ${JSON.stringify(input)}`;
    return [approvalId, inputRequired.elicit({ message, requestedSchema: confirmation })];
  });
  return inputRequired({ requestState: threadId, inputRequests: Object.fromEntries(asked) });
}

function canAskUser({ envelope }: McpRequest): boolean {
  type Declared = { [CLIENT_CAPABILITIES_META_KEY]?: { elicitation?: { form?: object; url?: object } } };
  const modes = (envelope as Declared | undefined)?.[CLIENT_CAPABILITIES_META_KEY]?.elicitation;
  return modes !== undefined && (modes.form !== undefined || modes.url === undefined);
}

/** A form that was only dismissed decides nothing. */
function decisionsIn({ inputResponses = {} }: McpRequest): Answer[] {
  return Object.keys(inputResponses).map((id) => {
    const response = inputResponse(inputResponses, id);
    if (response.kind !== "elicit" || response.action === "cancel") return { id };
    return { id, decision: { approved: response.action === "accept" && response.content?.approve === true } };
  });
}

function progressOf({ _meta, notify }: McpRequest): ((tool: string) => Promise<void>) | undefined {
  const progressToken = _meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  return (message) =>
    notify({ method: "notifications/progress", params: { progressToken, progress: ++progress, message } });
}
