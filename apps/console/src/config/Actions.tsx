import type { ActionMap, MappedAction } from "@arreio/client";
import { Alert, SimpleGrid, Text } from "@mantine/core";
import { ShieldCheck } from "lucide-react";
import { approvers, duration } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { useData } from "../ui/data.ts";
import { Section } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Facts, Mono, Status } from "../ui/values.tsx";

export function Actions({ version }: { version: number }) {
  const query = useData(["map", version], (api) => api.config.map(), { enabled: version > 0 });
  const nothing = <Empty icon={ShieldCheck} title={t("This config can cause no action")} />;
  if (version === 0) return nothing;
  return (
    <Loaded query={query}>
      {(map) => (
        <>
          {!map.complete && (
            <Alert color="orange">{t("This config has too many ways to list, so some are missing.")}</Alert>
          )}
          {map.actions.length === 0 && nothing}
          <SimpleGrid cols={{ base: 1, lg: 2 }}>
            {map.actions.map((action) => (
              <Entry key={action.tool} action={action} map={map} />
            ))}
          </SimpleGrid>
          {map.reads.length > 0 && (
            <Text size="sm" c="dimmed">
              {t("Taken to have no effect:")} <Mono>{map.reads.join(", ")}</Mono>
            </Text>
          )}
        </>
      )}
    </Loaded>
  );
}

function Entry({ action, map }: { action: MappedAction; map: ActionMap }) {
  const { tool, type, effect, costOfMistake, ways, entrances, gate, undo } = action;
  const { approval, whenUntrusted } = gate;
  const code = (text?: string) => text && <Mono>{text}</Mono>;
  const isOpen = !gate.allow && !approval && !gate.once;
  return (
    <Section title={tool} actions={<Status of={effect} />}>
      <Facts
        of={[
          [
            t("Cost of a mistake"),
            costOfMistake ?? (map.unstated.includes(tool) && <Status of="error" label={t("Not stated")} />),
          ],
          [
            t("Who can reach it"),
            ways.map((way) => wayOf(way, map)).join("\n") || (map.complete ? t("Nobody") : t("Unknown")),
          ],
          [t("Also from"), entrances.map(({ kind, name, to }) => `${kind} ${name} → ${to}`).join("\n")],
          [t("Gate"), isOpen && t("Only the right to it")],
          [t("Looks up"), code(gate.lookup)],
          [t("Only if"), code(gate.allow)],
          [
            t("Approval"),
            approval &&
              t("By {who}, within {time}", { who: approvers(approval.by), time: duration(approval.timeoutMs) }),
          ],
          [t("Unless"), code(approval?.unless)],
          [t("Once for each"), code(gate.once)],
          [t("Waiver"), gate.waived],
          [
            t("After text from outside"),
            whenUntrusted &&
              ("by" in whenUntrusted
                ? t("Confirmed by {who}", { who: approvers(whenUntrusted.by) })
                : `${t("Waiver")}: ${whenUntrusted.waived}`),
          ],
          [t("Undone by"), code(undo) ?? (type === "flow" ? t("Each call's own undo") : t("Nothing"))],
        ]}
      />
    </Section>
  );
}

function wayOf({ agent, links, roles, combined, flags }: MappedAction["ways"][number], map: ActionMap): string {
  const together = combined.map((some) => some.join("/")).join(" + ");
  const who = [...roles, together].filter(Boolean).join(", ");
  const needed = flags.map((name) =>
    map.flags[name] ? t("flag {name}, on", { name }) : t("flag {name}, off", { name }),
  );
  return [`${who}: ${[agent, ...links.map(({ tool }) => tool)].join(" → ")}`, ...needed].join(" · ");
}
