import type { Arreio } from "@arreio/client";
import { Button, Group, Loader, Stack, Text } from "@mantine/core";
import { MessageCircle } from "lucide-react";
import { memo, useState } from "react";
import { useAccount } from "../account/account.ts";
import { t } from "../i18n/t.ts";
import { awaited } from "../i18n/words.ts";
import { Action, SMALL } from "../ui/actions.tsx";
import { Empty, Failure, Loaded } from "../ui/states.tsx";
import { Status, To } from "../ui/values.tsx";
import { Bubble } from "./Bubble.tsx";
import { ItemView } from "./ItemView.tsx";
import type { Conversation } from "./live.ts";
import { OutsideLink } from "./Markdown.tsx";
import { itemsOf, type Turn } from "./turns.ts";

const TURNS_AT_ONCE = 30;

/** `speaker` has the rights of the session's user. Without one, nothing here acts as them. */
export function Transcript({ conversation, speaker }: { conversation: Conversation; speaker?: Arreio }) {
  const { messages, turns, answered, failure, resume } = conversation;
  const [shown, setShown] = useState(TURNS_AT_ONCE);
  const isWriting = turns.some(({ activity }) => activity?.status === "running");
  const index = turns.findIndex(({ runId }) => runId === answered);
  const late =
    turns.slice(index + 1).some(({ activity }) => activity?.end?.quiet !== true && activity?.end) && turns[index];
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: It scrolls, and so the keyboard must reach it.
    <div className="transcript" role="log" aria-label={t("Conversation")} aria-busy={isWriting} tabIndex={0}>
      <Stack>
        <Loaded query={messages}>
          {() => (
            <>
              {turns.length === 0 && <Empty icon={MessageCircle} title={t("No messages yet")} />}
              {turns.length > shown && (
                <Button variant="default" size="xs" mx="auto" onClick={() => setShown(shown + TURNS_AT_ONCE)}>
                  {t("Show earlier messages")}
                </Button>
              )}
              {turns.slice(-shown).map((turn) => (
                <TurnView key={turn.runId} turn={turn} speaker={speaker} />
              ))}
            </>
          )}
        </Loaded>
        {late && <LateAnswer turn={late} />}
        {failure && !messages.error && <Failure error={failure} retry={resume} />}
      </Stack>
    </div>
  );
}

/** An answer stands behind its question, which may be far up by the time that a wait ends. */
function LateAnswer({ turn: { messages, activity } }: { turn: Turn }) {
  return (
    <Stack gap={4}>
      <Text size="xs" c="dimmed" lineClamp={1} className="said">
        {t("The latest answer, to an earlier message: {message}", { message: messages[0]?.text ?? "" })}
      </Text>
      <Bubble message={{ role: "assistant", text: activity?.end?.output ?? "" }} />
    </Stack>
  );
}

const TurnView = memo(
  ({ turn, speaker }: { turn: Turn; speaker?: Arreio }) => (
    <Stack gap="xs">
      {itemsOf(turn).map((item) => (
        <ItemView key={item.key} item={item} speaker={speaker} />
      ))}
      <Progress turn={turn} speaker={speaker} />
    </Stack>
  ),
  ({ turn: a }, { turn: b }) => a.activity === b.activity && a.messages.length === b.messages.length,
);

function Progress({ turn: { runId, activity }, speaker }: { turn: Turn; speaker?: Arreio }) {
  const { me } = useAccount();
  const { status, waits = [], end } = activity ?? {};
  if (!status) return null;
  const consent = speaker && waits.find(({ url }) => url)?.url;
  return (
    <Group gap="xs" fz="xs" c="dimmed">
      {status === "running" && <Loader type="dots" size="sm" role="img" aria-label={t("Running")} />}
      {status === "waiting" && <Status of="waiting" label={t("Waiting for {what}", { what: awaited(waits) })} />}
      {consent && <OutsideLink href={consent}>{t("Connect the account")}</OutsideLink>}
      {status === "waiting" && speaker && (
        <Action label={t("Cancel the run")} look={SMALL} run={(api) => api.runs.cancel(runId)} />
      )}
      {end && end.stopReason !== "completed" && !end.quiet && <Status of={end.stopReason} />}
      {end?.problem && !end.quiet && <Text size="xs">{end.problem.suggestion}</Text>}
      {me?.admin && <To href={`/runs/${runId}`}>{t("Timeline")}</To>}
    </Group>
  );
}
