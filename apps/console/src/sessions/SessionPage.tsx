import type { Session } from "@arreio/client";
import { Button, Grid, Paper, Stack, Text, Textarea, TextInput } from "@mantine/core";
import { CheckCheck } from "lucide-react";
import { Link } from "wouter";
import { useAccount } from "../account/account.ts";
import { Composer } from "../conversation/Composer.tsx";
import { useConversation, useSession } from "../conversation/live.ts";
import { Transcript } from "../conversation/Transcript.tsx";
import { shortId } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { Action, Dialog, PRIMARY } from "../ui/actions.tsx";
import { isMissing } from "../ui/cache.ts";
import { Page, Section } from "../ui/Page.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Facts, Json, Mono, Status, Time } from "../ui/values.tsx";

export default function SessionPage({ id }: { id: string }) {
  const { me } = useAccount();
  const session = useSession(id);
  // A decider reads a session only while they have something to decide in it.
  if (!me?.admin && isMissing(session.error)) {
    return (
      <Page title={t("Session {id}", { id: shortId(id) })} back={["/", t("Inbox")]}>
        <Empty icon={CheckCheck} title={t("Nothing here waits for your decision")} />
      </Page>
    );
  }
  return (
    <Page
      title={t("Session {id}", { id: shortId(id) })}
      back={["/sessions", t("Sessions")]}
      actions={session.data && <Actions session={session.data} />}
    >
      <Loaded query={session}>{(found) => <Detail session={found} />}</Loaded>
    </Page>
  );
}

/** Nobody speaks for the company in their own conversation, and a decider only reads. */
function useIsStaff({ user, agent, activeAgent }: Session): boolean {
  const { me } = useAccount();
  return me?.user !== user && Boolean(me?.admin || me?.staffOf.some((name) => name === agent || name === activeAgent));
}

function Actions({ session }: { session: Session }) {
  const { me } = useAccount();
  const { id, user, status } = session;
  const isStaff = useIsStaff(session);
  if (status === "closed") return null;
  return (
    <>
      {status === "open" && (me?.admin || me?.user === user) && (
        <Button variant="default" component={Link} href={`/chat/${id}`}>
          {t("Chat as this user")}
        </Button>
      )}
      {isStaff && (
        <Dialog
          label={t("Close the session")}
          isDangerous
          run={(api, fields) => api.sessions.close(id, { reason: fields.optional("reason") })}
        >
          <Text size="sm">{t("Its runs are cancelled, and it takes no more messages.")}</Text>
          <TextInput name="reason" label={t("Reason (optional)")} data-autofocus />
        </Dialog>
      )}
      {isStaff && status !== "open" && (
        <Dialog
          label={t("Hand back")}
          run={(api, fields) => api.sessions.handBack(id, { note: fields.optional("note") })}
        >
          <Textarea name="note" label={t("A note for the agent (optional)")} rows={3} data-autofocus />
        </Dialog>
      )}
      {isStaff && status !== "taken_over" && (
        <Action label={t("Take over")} look={PRIMARY} run={(api) => api.sessions.takeOver(id)} />
      )}
    </>
  );
}

function Detail({ session }: { session: Session }) {
  const { api } = useAccount();
  const { id, status, metadata, closed } = session;
  const conversation = useConversation(id);
  const isStaff = useIsStaff(session);
  return (
    <Grid>
      <Grid.Col span={{ base: 12, md: 8 }}>
        <Paper className="talk">
          <Transcript conversation={conversation} />
          {isStaff && status === "taken_over" && (
            <Composer
              draftKey={`arreio.reply ${id}`}
              label={t("Reply to {user}", { user: session.user })}
              send={(text, idempotencyKey) => api.sessions.say(id, { text }, { idempotencyKey })}
            />
          )}
        </Paper>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 4 }}>
        <Stack>
          <Section title={t("Details")}>
            <Facts
              of={[
                [t("Status"), <Status key="status" of={status} />],
                [t("User"), session.user],
                [t("Agent"), [...new Set([session.agent, session.activeAgent])].join(" → ")],
                [t("Channel"), session.channel],
                [t("Started"), <Time key="start" at={session.createdAt} />],
                [t("Reason"), closed?.reason],
                [t("Id"), <Mono key="id">{id}</Mono>],
                [t("External id"), session.externalId],
                [t("Metadata"), Object.keys(metadata).length > 0 && <Json value={metadata} />],
              ]}
            />
          </Section>
        </Stack>
      </Grid.Col>
    </Grid>
  );
}
