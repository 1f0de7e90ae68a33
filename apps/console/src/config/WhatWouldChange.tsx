import type { Judgement, Replay } from "@arreio/client";
import { Button, Group, Paper, Stack, Text } from "@mantine/core";
import { useInfiniteQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { useAccount } from "../account/account.ts";
import { approvers } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { word } from "../i18n/words.ts";
import { Failure, Loading } from "../ui/states.tsx";
import { Mono, Status, To } from "../ui/values.tsx";

/** Of the replay, each of 50 sessions. Past these, the user asks for more. */
const PAGES_AT_ONCE = 4;
const MAX_EXAMPLES = 3;
const MAX_INPUT_CHARS = 120;
/** What would be let through comes first. */
const ORDER = ["allowed", "approval", "denied", "unknown"];

type Change = Replay["changes"][number];

export function WhatWouldChange({ config }: { config: Record<string, unknown> }) {
  const { api } = useAccount();
  const { data, error, refetch, hasNextPage, isFetching, fetchNextPage } = useInfiniteQuery({
    queryKey: ["replay", config],
    queryFn: ({ pageParam, signal }) => api.replay({ config, cursor: pageParam }, { signal }),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: ({ nextCursor }) => nextCursor,
    staleTime: "static",
    gcTime: 0,
  });
  const pages = data?.pages ?? [];
  const goesOn = hasNextPage && !isFetching && !error && pages.length % PAGES_AT_ONCE > 0;
  useEffect(() => {
    if (goesOn) fetchNextPage();
  });
  if (!data) return error ? <Failure error={error} retry={refetch} /> : <Loading />;

  const sum = (key: "calls" | "sessions") => pages.reduce((total, page) => total + page[key], 0);
  const changes = pages.flatMap(({ changes }) => changes);
  const groups = Map.groupBy(changes, ({ tool, before, after }) =>
    JSON.stringify([ORDER.indexOf(after.verdict), tool, before, after]),
  );
  return (
    <Stack gap="xs">
      <Text size="sm" role="status">
        {t("Past calls judged again: {calls}, in the newest sessions ({sessions}). With another verdict: {changes}.", {
          calls: sum("calls"),
          sessions: sum("sessions"),
          changes: changes.length,
        })}
      </Text>
      {[...groups.keys()].sort().map((key) => (
        <Changes key={key} changes={groups.get(key) as [Change]} />
      ))}
      {error && <Failure error={error} />}
      {hasNextPage && (
        <Button variant="default" size="xs" loading={isFetching} onClick={() => fetchNextPage()}>
          {t("Go on with older sessions ({count} left)", { count: pages.at(-1)?.sessionsLeft ?? 0 })}
        </Button>
      )}
    </Stack>
  );
}

function Changes({ changes }: { changes: [Change, ...Change[]] }) {
  const [{ tool, before, after }] = changes;
  return (
    <Paper p="sm">
      <Group gap="xs" mb={4}>
        <b>
          {changes.length} × <Mono>{tool}</Mono>
        </b>
        <Verdict of={before} /> → <Verdict of={after} />
      </Group>
      {changes.slice(0, MAX_EXAMPLES).map(({ callId, runId, user, input }) => (
        <Text key={callId} size="xs" className="said">
          <To href={`/runs/${runId}`}>{user}</To> <Mono>{JSON.stringify(input).slice(0, MAX_INPUT_CHARS)}</Mono>
        </Text>
      ))}
    </Paper>
  );
}

function Verdict({ of: { verdict, rule, by = [] } }: { of: Judgement }) {
  return <Status of={verdict} label={`${word(verdict)} (${verdict === "approval" ? approvers(by) : rule})`} />;
}
