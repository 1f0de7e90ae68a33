import type { Approval } from "@arreio/client";
import { Box, Button, Grid, Group, Kbd, NativeSelect, Paper, Stack, Text } from "@mantine/core";
import { useHotkeys, useMediaQuery } from "@mantine/hooks";
import { CheckCheck } from "lucide-react";
import { useEffect } from "react";
import { Link } from "wouter";
import { useAccount } from "../account/account.ts";
import { t } from "../i18n/t.ts";
import { choices } from "../i18n/words.ts";
import { Escalations } from "../sessions/Escalations.tsx";
import { useAddress } from "../ui/filters.tsx";
import { Back, Page } from "../ui/Page.tsx";
import { Pager } from "../ui/Rows.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Status, Time } from "../ui/values.tsx";
import { visible } from "../ui/visible.ts";
import { useApprovals } from "./approvals.ts";
import { Chosen } from "./Chosen.tsx";
import { TimeLeft } from "./TimeLeft.tsx";

export default function InboxPage() {
  const { me } = useAccount();
  const [{ id, ...filters }, change] = useAddress();
  const { status = "pending", kind } = filters as Partial<Approval>;
  const pages = useApprovals(status, kind);
  const items = pages.query.data?.data ?? [];
  const isWide = useMediaQuery("(min-width: 62em)", undefined, { getInitialValueInEffect: false });

  // The address names the open one, so an arrival never changes what a key or a click would decide.
  const first = isWide && id === undefined && !pages.query.isFetching ? items[0]?.id : undefined;
  useEffect(() => {
    if (first) change({ id: first });
  });

  // Ids sort by time, so these work from one that has just left the list.
  const older = items.find((item) => id === undefined || item.id < id);
  const newer = items.findLast((item) => id !== undefined && item.id > id);
  const open = (item?: Approval) => item && change({ id: item.id });
  useHotkeys([
    ["j", () => open(older ?? (items.some((item) => item.id === id) ? undefined : newer))],
    ["k", () => open(newer)],
  ]);

  const hrefOf = (chosen?: string) => `/?${new URLSearchParams({ ...filters, ...(chosen && { id: chosen }) })}`;
  const kinds = me?.admin ? choices("tool", "outcome", "memory", "rule") : choices("tool", "outcome");
  const menus = (
    <>
      <NativeSelect
        aria-label={t("Kind")}
        data={[{ value: "", label: t("Every kind") }, ...kinds]}
        value={kind ?? ""}
        onChange={({ target }) => change({ kind: target.value, id: undefined })}
      />
      <NativeSelect
        aria-label={t("Status")}
        data={choices("pending", "approved", "rejected", "expired", "withdrawn")}
        value={status}
        onChange={({ target }) => change({ status: target.value, id: undefined })}
      />
    </>
  );
  const hasList = isWide || id === undefined;

  return (
    <Page title={t("Inbox")} hint={hasList && t("What waits for your decision.")} actions={hasList && menus}>
      {hasList && <Escalations />}
      <Grid>
        {hasList && (
          <Grid.Col span={id ? 4.5 : 12}>
            <Paper style={{ overflow: "hidden" }}>
              <Loaded query={pages.query}>
                {({ data }) =>
                  data.length > 0 ? (
                    data.map((item) => (
                      <Item key={item.id} item={item} href={hrefOf(item.id)} isOpen={item.id === id} />
                    ))
                  ) : status === "pending" ? (
                    <Empty
                      icon={CheckCheck}
                      title={t("Nothing waits for you")}
                      hint={t("New requests appear here by themselves.")}
                      action={
                        <Button variant="default" component={Link} href="/chat">
                          {t("Start a chat")}
                        </Button>
                      }
                    />
                  ) : (
                    <Empty title={t("Nothing matches")} />
                  )
                }
              </Loaded>
              <Pager {...pages} />
            </Paper>
            {isWide && id && <Keys />}
          </Grid.Col>
        )}
        {id && (
          <Grid.Col span={isWide ? 7.5 : 12}>
            <Stack gap="sm">
              {!isWide && <Back href={hrefOf()} label={t("All requests")} />}
              <Chosen key={id} id={id} />
            </Stack>
          </Grid.Col>
        )}
      </Grid>
    </Page>
  );
}

function Item({ item, href, isOpen }: { item: Approval; href: string; isOpen: boolean }) {
  return (
    <Link href={href} className="choice" aria-current={isOpen}>
      <Group justify="space-between" gap={4} mb={6}>
        <Status of={item.kind} />
        <TimeLeft of={item} />
      </Group>
      <Text size="sm" fw={500} lineClamp={2} className="said">
        {visible(item.summary)}
      </Text>
      <Text size="xs" c="dimmed" mt={2}>
        {item.user && <bdi>{item.user} · </bdi>}
        <Time at={item.createdAt} />
      </Text>
    </Link>
  );
}

function Keys() {
  return (
    <Box fz="xs" c="dimmed" mt="sm" lh={2.2}>
      <Kbd size="xs">J</Kbd> <Kbd size="xs">K</Kbd> {t("move")} · <Kbd size="xs">A</Kbd> {t("approve")} ·{" "}
      <Kbd size="xs">R</Kbd> {t("reject")} · <Kbd size="xs">Enter</Kbd> {t("confirm")}
    </Box>
  );
}
