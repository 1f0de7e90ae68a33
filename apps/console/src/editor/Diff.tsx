import { unifiedMergeView } from "@codemirror/merge";
import { EditorState } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { Text } from "@mantine/core";
import { useEffect, useRef } from "react";
import { t } from "../i18n/t.ts";
import { basics } from "./basics.ts";
import { toYaml } from "./yaml.ts";

/** Both are written out the same way, so that layout, order and comments make no difference. */
export function Diff({ before, after }: { before: unknown; after: unknown }) {
  const parent = useRef<HTMLDivElement>(null);
  const [original, doc] = [toYaml(before, true), toYaml(after, true)];
  useEffect(() => {
    if (!parent.current) return;
    const merging = unifiedMergeView({
      original,
      mergeControls: false,
      highlightChanges: false,
      collapseUnchanged: { margin: 4 },
      diffConfig: { timeout: 500 },
    });
    const view = new EditorView({
      parent: parent.current,
      doc,
      extensions: [basics(t("Differences")), merging, EditorState.readOnly.of(true), EditorView.editable.of(false)],
    });
    return () => view.destroy();
  }, [original, doc]);
  return original === doc ? (
    <Text size="sm" c="dimmed">
      {t("There is no difference.")}
    </Text>
  ) : (
    <div ref={parent} className="editor" />
  );
}
