import type { Run } from "../run.ts";
import type { SessionEvent } from "../session.ts";
import type { Author, Entry } from "../words.ts";
import { inputText } from "./attachments.ts";
import { type History, tellLate } from "./history.ts";

// What is said and done in a session with no model there. It learns of it before its next step.

const AUTHORS: Record<Author, string> = {
  person: "A person of the company",
  platform: "The company",
  policy: "An automatic follow-up",
  flow: "A flow",
};

export function recordAside(history: History, event: SessionEvent): History {
  const tell = (text: string) => tellLate(history, event.runId, text);
  switch (event.type) {
    case "message.added": {
      const { text, template, from } = event;
      const said = text
        ? JSON.stringify(text)
        : `the template ${template?.name}, with ${JSON.stringify(template?.params)}`;
      return tell(`${AUTHORS[from]} told the user: ${said}`);
    }
    case "session.takenOver":
      return tell("A person of the company took the conversation over here.");
    case "session.handedBack":
      return tell(
        `The conversation is yours again.${event.note ? ` A note for you: ${JSON.stringify(event.note)}` : ""}`,
      );
    default:
      return history;
  }
}

/** A message that came while the agent kept quiet. */
export function recordUnanswered(history: History, run: Run): History {
  const input: Entry = { type: "input", runId: run.id, text: inputText(run) };
  const heard = { ...history, late: [...history.late, input] };
  return run.attachments.length > 0 ? tellLate(heard, run.id, "That message had files, which you cannot read.") : heard;
}
