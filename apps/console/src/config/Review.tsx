import { Title } from "@mantine/core";
import { useState } from "react";
import { Diff } from "../editor/Diff.tsx";
import { t } from "../i18n/t.ts";
import type { Present } from "../ui/choices.tsx";
import { WhatWouldChange } from "./WhatWouldChange.tsx";

/** `read` is called once, when it opens: until then, the text may not be valid. */
export function Review({ present, read }: { present: Present; read(): Record<string, unknown> }) {
  const [after] = useState(read);
  return (
    <>
      <Title order={3}>{t("Differences")}</Title>
      <Diff before={present.config} after={after} />
      <Title order={3}>{t("What would change")}</Title>
      <WhatWouldChange config={after} />
    </>
  );
}
