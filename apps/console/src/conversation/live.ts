import { useDocumentVisibility } from "@mantine/hooks";
import { useQueryClient } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { useAccount } from "../account/account.ts";
import { LARGEST_PAGE, useData, whole } from "../ui/data.ts";
import { Activities, type Activity } from "./activity.ts";
import { turnsOf } from "./turns.ts";

/** Events are drawn in batches, since a session's whole past arrives at once. */
const DRAW_MS = 40;
const REREAD_MS = 150;
/** After these, the messages, the session, its tools or an approval may read differently. */
const OUTDATING = /^(run\.(started|resumed|waiting|ended)|message\.|session\.|approval\.decided|tools\.)/;

export const useSession = (id: string) => useData(["session", id], (api) => api.sessions.get(id));

export function useMessages(id: string, refetchInterval?: number) {
  return useData(
    ["session", id, "messages"],
    async (api) => {
      const messages = await whole(api.sessions.messages(id, LARGEST_PAGE));
      const counts = new Map<string, number>();
      return messages.map((message) => {
        const index = counts.get(message.runId) ?? 0;
        counts.set(message.runId, index + 1);
        return { ...message, key: `${message.runId} ${index}` };
      });
    },
    { refetchInterval },
  );
}

export type Conversation = ReturnType<typeof useConversation>;

/** A session as it unfolds. All of it comes from the server, so a reload loses nothing, even in mid-answer. */
export function useConversation(id: string) {
  const { api } = useAccount();
  const cache = useQueryClient();
  const messages = useMessages(id);
  const [read] = useState(() => ({ activities: new Activities(), cursor: undefined as string | undefined }));
  const [activities, setActivities] = useState<ReadonlyMap<string, Activity>>(new Map());
  const [failure, setFailure] = useState<Error>();
  // A browser keeps only six connections to a server, which hidden tabs must not use up.
  const isFollowing = useDocumentVisibility() === "visible" && !failure;

  useEffect(() => {
    if (!isFollowing) return;
    const stop = new AbortController();
    const draw = batched(DRAW_MS, () => setActivities(new Map(read.activities.byRun)));
    const reread = batched(REREAD_MS, () => cache.invalidateQueries({ queryKey: ["session", id] }));
    (async () => {
      for await (const event of api.sessions.follow(id, { cursor: read.cursor, signal: stop.signal })) {
        read.activities.take(event);
        read.cursor = event.id;
        draw();
        if (OUTDATING.test(event.type)) reread();
      }
    })().catch((error) => stop.signal.aborted || setFailure(error));
    return () => stop.abort();
  }, [api, cache, id, read, isFollowing]);

  const turns = useMemo(() => turnsOf(messages.data ?? [], activities), [messages.data, activities]);
  return { messages, turns, answered: read.activities.answered, failure, resume: () => setFailure(undefined) };
}

function batched(ms: number, work: () => unknown): () => void {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    setTimeout(() => {
      isDue = false;
      work();
    }, ms);
  };
}
