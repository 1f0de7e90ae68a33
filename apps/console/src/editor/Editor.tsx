import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { searchKeymap } from "@codemirror/search";
import { Transaction } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";
import { type Ref, useEffect, useEffectEvent, useImperativeHandle, useLayoutEffect, useRef } from "react";
import { flushSync } from "react-dom";
import { basics } from "./basics.ts";
import { type Fault, faults, showFaults } from "./faults.ts";

export interface EditorHandle {
  goTo(line: number): void;
}

interface Props {
  label: string;
  value: string;
  onChange(value: string): void;
  /** Left out, those that are shown stay. */
  faults?: Fault[];
  ref?: Ref<EditorHandle>;
}

/** For YAML. Tab leaves it, as it does any field. */
export function Editor({ label, value, onChange, faults: found, ref }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(undefined);
  const typed = useRef(value);
  const changed = useEffectEvent(onChange);
  const initial = useEffectEvent(() => value);

  useEffect(() => {
    const made = new EditorView({
      parent: parent.current as HTMLElement,
      doc: initial(),
      extensions: [
        basics(label),
        faults,
        history(),
        keymap.of([...defaultKeymap, ...historyKeymap, ...searchKeymap]),
        EditorView.updateListener.of(({ docChanged, state, transactions }) => {
          if (!docChanged || transactions.some((each) => each.annotation(Transaction.remote))) return;
          typed.current = state.doc.toString();
          // At once, or a later key could be taken back by the render of this one.
          flushSync(() => changed(typed.current));
        }),
      ],
    });
    view.current = made;
    return () => made.destroy();
  }, [label]);

  // A value that was not typed here replaces the text.
  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor || value === typed.current) return;
    typed.current = value;
    editor.dispatch({
      changes: { from: 0, to: editor.state.doc.length, insert: value },
      annotations: Transaction.remote.of(true),
    });
  }, [value]);

  useEffect(() => {
    if (found) view.current?.dispatch({ effects: showFaults.of(found) });
  }, [found]);

  useImperativeHandle(ref, () => ({
    goTo(line) {
      const editor = view.current as EditorView;
      const anchor = editor.state.doc.line(Math.min(line, editor.state.doc.lines)).to;
      editor.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
      editor.focus();
    },
  }));

  return <div ref={parent} className="editor" />;
}
