import { StateEffect, StateField } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";

export interface Fault {
  path: string;
  message: string;
  line?: number;
}

export const showFaults = StateEffect.define<Fault[]>();

export const inWords = ({ path, message }: Fault) => `${path} ${message}`.trim();

class Remark extends WidgetType {
  readonly #text: string;

  constructor(text: string) {
    super();
    this.#text = text;
  }

  override eq(other: Remark): boolean {
    return other.#text === this.#text;
  }

  toDOM(): HTMLElement {
    return Object.assign(document.createElement("div"), { className: "fault", textContent: this.#text });
  }
}

/** Writes each fault under its line, where it needs no hovering. It moves with the text until the next check. */
export const faults = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(shown, { effects, changes, newDoc }) {
    const found = effects.find((effect) => effect.is(showFaults))?.value as Fault[] | undefined;
    const remarks = found?.map((fault) =>
      Decoration.widget({ widget: new Remark(inWords(fault)), block: true, side: 1 }).range(
        newDoc.line(Math.min(fault.line ?? 1, newDoc.lines)).to,
      ),
    );
    return remarks ? Decoration.set(remarks, true) : shown.map(changes);
  },
  provide: (field) => EditorView.decorations.from(field),
});
