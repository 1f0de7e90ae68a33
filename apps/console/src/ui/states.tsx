import { ArreioError } from "@arreio/client";
import { Alert, Button, EmptyState, List, Skeleton, Stack, Text } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import { CircleAlert, type LucideIcon, SearchX } from "lucide-react";
import type { ReactNode } from "react";
import { t } from "../i18n/t.ts";

export function Loading() {
  return (
    <Stack role="status" aria-label={t("Loading")} aria-busy gap="sm" p="md">
      {["60%", "90%", "75%"].map((width) => (
        <Skeleton key={width} h={18} w={width} />
      ))}
    </Stack>
  );
}

export function Failure({ error, retry }: { error: Error; retry?: () => unknown }) {
  const problem = error instanceof ArreioError ? error.problem : undefined;
  const unsaid = problem?.errors?.filter(({ message }) => !error.message.includes(message)) ?? [];
  return (
    <Alert color="red" icon={<CircleAlert />}>
      <Text size="sm" className="said">
        {problem?.code === "unreachable" ? t("The server cannot be reached.") : error.message}
      </Text>
      {unsaid.length > 0 && (
        <List size="sm">
          {unsaid.map(({ path, message }) => (
            <List.Item key={path + message}>{`${path} ${message}`}</List.Item>
          ))}
        </List>
      )}
      {retry && (
        <Button variant="default" size="xs" mt="xs" onClick={() => retry()}>
          {t("Try again")}
        </Button>
      )}
    </Alert>
  );
}

export interface Emptiness {
  icon?: LucideIcon;
  title: string;
  hint?: string;
  action?: ReactNode;
}

export function Empty({ icon: Icon = SearchX, title, hint, action }: Emptiness) {
  return (
    <EmptyState py={48} px="md" icon={<Icon />} withIndicatorBackground title={title} description={hint}>
      {action && <EmptyState.Actions>{action}</EmptyState.Actions>}
    </EmptyState>
  );
}

/** What was read stays on the screen when a later read fails, under a notice that it may be old. */
export function Loaded<Data>({ query, children }: { query: UseQueryResult<Data>; children(data: Data): ReactNode }) {
  return (
    <>
      {query.error && <Failure error={query.error} retry={query.refetch} />}
      {query.data === undefined ? !query.error && <Loading /> : children(query.data)}
    </>
  );
}
