import type { Template } from "@arreio/core";
import { split } from "../split.ts";
import type { Outgoing, Vendor } from "../vendor.ts";
import { buttonId } from "./content.ts";
import { toWhatsApp } from "./markup.ts";
import { LANGUAGE, TEMPLATE_NAME } from "./settings.ts";
import type { FreeForm, WhatsApp } from "./shapes.ts";

const MAX_TEXT_CHARS = 4_096;
/** Of a message with buttons, and of a template's body with its parameters in. */
const MAX_BODY_CHARS = 1_024;

export const render: Vendor<WhatsApp>["render"] = (outgoing, { notices }) => {
  switch (outgoing.type) {
    case "working":
      return [{ type: "typing" }];
    case "waiting":
      return notices.waiting ? [{ type: "text", text: notices.waiting, instead: "nothing" }] : [];
    case "notice":
      return [{ type: "text", text: outgoing.text, instead: "nothing" }];
    case "said": {
      const { template } = outgoing;
      const parts = split(toWhatsApp(outgoing.text), MAX_TEXT_CHARS);
      if (template && parts.length === 0) return [{ type: "template", template }];
      return parts.map((text, index) => ({
        type: "text",
        text,
        instead: template && index > 0 ? "nothing" : template,
        whole: parts.length === 1,
      }));
    }
    case "asked": {
      const { id, status } = outgoing.approval;
      if (status !== "pending") return [];
      const buttons = [
        { id: buttonId(id, true), title: notices.approve },
        { id: buttonId(id, false), title: notices.reject },
      ];
      // Nobody should approve what was cut short, so a long summary comes whole, with the buttons under its end.
      return split(questionOf(outgoing.approval), MAX_BODY_CHARS).map(
        (text, index, { length }): FreeForm => ({ type: "text", text, ...(index === length - 1 && { buttons }) }),
      );
    }
    default:
      return [];
  }
};

/** A tool with no summary of its own has only its name and description there, which do not say what would be sent. */
function questionOf({ summary, tool, input }: Extract<Outgoing, { approval: unknown }>["approval"]): string {
  if (!summary.startsWith(`${tool}: `)) return summary;
  return `${summary}\n\`\`\`${JSON.stringify(input).replaceAll("`", "\\u0060")}\`\`\``;
}

export function templateProblem({ name, language, params }: Template): string | undefined {
  if (!TEMPLATE_NAME.test(name)) return "must be named with lower-case letters, digits and _";
  if (language !== undefined && !LANGUAGE.test(language)) return "must have a language such as pt_BR or en";
  if (params.some((param) => !/\S/.test(param))) return "cannot have a blank parameter";
  if (params.join("").length > MAX_BODY_CHARS) return `can have at most ${MAX_BODY_CHARS} characters of parameters`;
  return undefined;
}
