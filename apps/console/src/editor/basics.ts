import { yaml } from "@codemirror/lang-yaml";
import { syntaxHighlighting } from "@codemirror/language";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightSpecialChars, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { t } from "../i18n/t.ts";
import { nonce } from "../theme.ts";
import "./editor.css";

/** What an editor and a diff share. */
export function basics(label: string) {
  return [
    yaml(),
    syntaxHighlighting(classHighlighter),
    lineNumbers(),
    highlightSpecialChars(),
    EditorView.lineWrapping,
    EditorView.cspNonce.of(nonce),
    EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
    EditorState.phrases.of({ "$ unchanged lines": t("$ unchanged lines") }),
  ];
}
