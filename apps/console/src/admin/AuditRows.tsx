import { Text } from "@mantine/core";
import { actor } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { usePages } from "../ui/data.ts";
import { PagedRows } from "../ui/Rows.tsx";
import type { Emptiness } from "../ui/states.tsx";
import { Mono, Time } from "../ui/values.tsx";

export function AuditRows({ action, empty }: { action: string | undefined; empty: Emptiness }) {
  return (
    <PagedRows
      pages={usePages(["audit", action], (api, page) => api.audit.list({ ...page, action }))}
      keyOf={({ id }) => id}
      empty={empty}
      columns={[
        [t("When"), ({ at }) => <Time at={at} />],
        [t("Who"), (entry) => <span title={entry.actor}>{actor(entry.actor)}</span>],
        [t("Action"), ({ action }) => <Mono>{action}</Mono>],
        [
          t("What"),
          ({ target, detail }) => (
            <div className="said">
              {target}
              {Object.keys(detail).length > 0 && (
                <Text size="xs" c="dimmed" ff="monospace">
                  {JSON.stringify(detail)}
                </Text>
              )}
            </div>
          ),
        ],
      ]}
    />
  );
}
