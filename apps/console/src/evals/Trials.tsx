import type { Eval, Trial } from "@arreio/client";
import { Checkbox, Group, Paper, Text } from "@mantine/core";
import { useState } from "react";
import { t } from "../i18n/t.ts";
import { word } from "../i18n/words.ts";
import { SMALL, Viewer } from "../ui/actions.tsx";
import { LARGEST_PAGE, PAGE_SIZE, useData, whole } from "../ui/data.ts";
import { Section } from "../ui/Page.tsx";
import { type Column, Pager, Rows } from "../ui/Rows.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Facts, IdLink, Json, Status } from "../ui/values.tsx";

/** Read whole, so that a case's two sides can stand in one row. */
export function Trials({ report: { id, kind, done, sides } }: { report: Eval }) {
  const query = useData(["trials", id, done], (api) => whole(api.evals.trials(id, LARGEST_PAGE)), {
    placeholderData: (last) => last,
  });
  const [failedOnly, setFailedOnly] = useState(false);
  const [page, setPage] = useState(0);
  const filter = (
    <Checkbox
      label={t("Only those that did not pass")}
      checked={failedOnly}
      onChange={({ target }) => {
        setFailedOnly(target.checked);
        setPage(0);
      }}
    />
  );
  const outcomes = sides.map(
    ({ label }, side): Column<[string, Trial[]]> => [
      sides.length > 1 ? `${"AB"[side]}: ${label}` : t("Result"),
      ([, trials]) =>
        trials.flatMap((trial) => (trial.side === side ? <Outcome key={trial.number} trial={trial} /> : [])),
    ],
  );
  return (
    <Section title={kind === "cases" ? t("Cases") : t("Recorded runs")} actions={filter}>
      <Loaded query={query}>
        {(trials) => {
          const all = [...Map.groupBy(trials, ({ name }) => name)].filter(
            ([, some]) => !failedOnly || some.some(({ passed }) => !passed),
          );
          if (all.length === 0) return <Empty title={t("Nothing matches")} />;
          return (
            <>
              <Rows
                items={all.slice(page * PAGE_SIZE, (page + 1) * PAGE_SIZE)}
                keyOf={([name]) => name}
                columns={[
                  [t("Name"), ([name]) => (kind === "cases" ? name : <IdLink to="runs" id={name} />)],
                  ...outcomes,
                ]}
              />
              <Pager
                number={page + 1}
                previous={page > 0 ? () => setPage(page - 1) : undefined}
                next={all.length > (page + 1) * PAGE_SIZE ? () => setPage(page + 1) : undefined}
              />
            </>
          );
        }}
      </Loaded>
    </Section>
  );
}

function Outcome({ trial: { name, passed, failures, notes, turns } }: { trial: Trial }) {
  return (
    <div>
      <Group gap="xs">
        <Status of={passed === null ? "unknown" : passed ? "passed" : "failed"} />
        <Viewer label={t("Details")} title={name} look={SMALL}>
          <Facts
            of={[
              [t("Failure"), failures.join("\n")],
              [t("Notes"), notes.join("\n")],
            ]}
          />
          {turns.map(({ say, text, stopReason, calls }, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: A trial never changes.
            <Paper key={index} p="sm">
              <Facts
                of={[
                  [t("Message"), say],
                  [t("Calls"), calls.length > 0 && <Json value={calls} />],
                  [t("Answer"), text],
                  [t("Stop reason"), word(stopReason)],
                ]}
              />
            </Paper>
          ))}
        </Viewer>
      </Group>
      {failures[0] && (
        <Text size="xs" c="dimmed" lineClamp={2} mt={4}>
          {failures[0]}
        </Text>
      )}
    </div>
  );
}
