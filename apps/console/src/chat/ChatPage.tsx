import type { Session } from "@arreio/client";
import { Alert, Button, Grid, Paper } from "@mantine/core";
import { useMemo } from "react";
import { Link } from "wouter";
import { speakerFor, useAccount } from "../account/account.ts";
import { useConversation, useSession } from "../conversation/live.ts";
import { Transcript } from "../conversation/Transcript.tsx";
import { t } from "../i18n/t.ts";
import { Page } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import { ChatComposer } from "./ChatComposer.tsx";
import { Tools } from "./Tools.tsx";

export default function ChatPage({ id }: { id: string }) {
  const session = useSession(id);
  const { activeAgent, user = "" } = session.data ?? {};
  const details = (
    <Button variant="default" visibleFrom="sm" component={Link} href={`/sessions/${id}`}>
      {t("Session")}
    </Button>
  );
  return (
    <Page
      title={activeAgent ? t("{agent}, as {user}", { agent: activeAgent, user }) : t("Chat")}
      back={["/chat", t("Chat")]}
      actions={details}
    >
      <Loaded query={session}>{(found) => <Chat session={found} />}</Loaded>
    </Page>
  );
}

function Chat({ session: { id, user, status, channel } }: { session: Session }) {
  const account = useAccount();
  const speaker = useMemo(() => speakerFor(account, user), [account, user]);
  const conversation = useConversation(id);
  const running = conversation.turns.find(({ activity }) => activity?.status === "running");
  const notice =
    (status === "closed" && t("This session is closed.")) ||
    (status !== "open" && t("A person answers in this session, and the agent keeps quiet.")) ||
    (channel !== null && t("Replies also go out on the channel {channel}.", { channel }));
  return (
    <Grid>
      <Grid.Col span={{ base: 12, md: 8.5 }}>
        <Paper className="talk">
          <Transcript conversation={conversation} speaker={speaker} />
          {notice && (
            <Alert color="yellow" radius={0} py="xs" role="status" flex="none">
              {notice}
            </Alert>
          )}
          {status !== "closed" && <ChatComposer sessionId={id} speaker={speaker} runningId={running?.runId} />}
        </Paper>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 3.5 }}>
        <Tools sessionId={id} />
      </Grid.Col>
    </Grid>
  );
}
