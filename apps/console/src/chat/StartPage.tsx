import { Button, Grid, Paper, Radio, Stack } from "@mantine/core";
import { Bot, MessageCircle } from "lucide-react";
import type { SubmitEvent } from "react";
import { useLocation } from "wouter";
import { speakerFor, useAccount } from "../account/account.ts";
import { t } from "../i18n/t.ts";
import { UserField, useAgents } from "../ui/choices.tsx";
import { useChange, usePages } from "../ui/data.ts";
import { Fields } from "../ui/fields.ts";
import { Page } from "../ui/Page.tsx";
import { PagedRows } from "../ui/Rows.tsx";
import { Empty, Failure, Loaded } from "../ui/states.tsx";
import { Time, To } from "../ui/values.tsx";
import { FROM_CONSOLE } from "./mark.ts";

export default function StartPage() {
  const agents = useAgents();
  const chats = usePages(["chats"], (api, page) => api.sessions.list({ ...page, metadata: FROM_CONSOLE }));
  return (
    <Page title={t("Chat")} hint={t("A real conversation: its tools act for real, with the user's rights.")}>
      <Grid>
        <Grid.Col span={{ base: 12, md: 5 }}>
          <Paper p="md">
            <Loaded query={agents}>
              {({ data }) =>
                data.length > 0 ? (
                  <Start agents={data} />
                ) : (
                  <Empty icon={Bot} title={t("There is no agent for you to talk to")} />
                )
              }
            </Loaded>
          </Paper>
        </Grid.Col>
        <Grid.Col span={{ base: 12, md: 7 }}>
          <PagedRows
            pages={chats}
            keyOf={({ id }) => id}
            empty={{
              icon: MessageCircle,
              title: t("No chats yet"),
              hint: t("Those that you start here are listed here."),
            }}
            columns={[
              [
                t("Earlier chats"),
                ({ id, createdAt }) => (
                  <To href={`/chat/${id}`}>
                    <Time at={createdAt} />
                  </To>
                ),
              ],
              [t("Agent"), ({ agent }) => agent],
              [t("User"), ({ user }) => user],
            ]}
          />
        </Grid.Col>
      </Grid>
    </Page>
  );
}

function Start({ agents }: { agents: { name: string; description?: string }[] }) {
  const account = useAccount();
  const { me } = account;
  const [, go] = useLocation();
  const start = useChange(
    async (_api, fields: Fields) => {
      const speaker = speakerFor(account, fields.optional("user") ?? me?.user ?? "");
      return speaker.sessions.create({ agent: fields.text("agent"), metadata: FROM_CONSOLE });
    },
    ({ id }) => go(`/chat/${id}`),
  );
  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    start.mutate(new Fields(event.currentTarget));
  }
  return (
    <form onSubmit={submit}>
      <Stack>
        <Radio.Group name="agent" label={t("Agent")} defaultValue={agents[0]?.name}>
          <Stack gap="sm" mt="xs">
            {agents.map(({ name, description }) => (
              <Radio key={name} value={name} label={name} description={description} />
            ))}
          </Stack>
        </Radio.Group>
        {me?.admin && (
          <UserField
            initial={me.user ?? ""}
            description={t("Whom you speak as. A new id is a new user, with the default roles.")}
          />
        )}
        {start.error && <Failure error={start.error} />}
        <Button type="submit" loading={start.isPending}>
          {t("Start a chat")}
        </Button>
      </Stack>
    </form>
  );
}
