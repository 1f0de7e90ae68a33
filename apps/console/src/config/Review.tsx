import { Title } from "@mantine/core";
import { useState } from "react";
import { Diff } from "../editor/Diff.tsx";
import { t } from "../i18n/t.ts";
import type { Present } from "../ui/choices.tsx";
import { WhatWouldChange } from "./WhatWouldChange.tsx";

/**
 * The inside of a form that applies a config. Its field `version` is the one that it was compared with, so that the
 * form can never replace a version that its user has not seen.
 */
export function Review({ present, read }: { present: Present; read(): Record<string, unknown> }) {
  const [before] = useState(present);
  const [after] = useState(read);
  return (
    <>
      <input type="hidden" name="version" value={before.version} />
      <Title order={3}>{t("Differences")}</Title>
      <Diff before={before.config} after={after} />
      <Title order={3}>{t("What would change")}</Title>
      <WhatWouldChange config={after} />
    </>
  );
}
