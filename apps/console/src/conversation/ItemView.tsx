import { type Arreio, ArreioError } from "@arreio/client";
import { Paper, Text } from "@mantine/core";
import { Wrench } from "lucide-react";
import { type ReactNode, useState } from "react";
import { t } from "../i18n/t.ts";
import { ApprovalCard } from "../inbox/ApprovalCard.tsx";
import { useApproval } from "../inbox/approvals.ts";
import { useData } from "../ui/data.ts";
import { Loaded } from "../ui/states.tsx";
import { Facts, Json, Mono, Said, Status } from "../ui/values.tsx";
import type { Part } from "./activity.ts";
import { Bubble } from "./Bubble.tsx";
import type { Item } from "./turns.ts";

type Of<Type> = Extract<Part, { type: Type }>;

export function ItemView({ item, speaker }: { item: Item; speaker?: Arreio }) {
  switch (item.type) {
    case "message":
      return <Bubble message={item.message} />;
    case "said":
    case "text":
      return <Bubble message={{ role: "assistant", ...item }} />;
    case "reasoning":
      return (
        <Fold summary={<span>{t("Reasoning")}</span>}>
          <Said>{item.text}</Said>
        </Fold>
      );
    case "call":
      return <Call call={item} speaker={speaker} />;
    case "approval":
      return item.status === "pending" ? (
        <InlineApproval id={item.approvalId} />
      ) : (
        <Decided id={item.approvalId} status={item.status} />
      );
    case "note":
      return <Note event={item.event} />;
  }
}

function Fold({ summary, children }: { summary: ReactNode; children: ReactNode }) {
  return (
    <details className="fold">
      <summary>{summary}</summary>
      <div>{children}</div>
    </details>
  );
}

function Call({ call: { key, tool, input, status, result }, speaker }: { call: Of<"call">; speaker?: Arreio }) {
  const summary = (
    <>
      <Wrench size={14} />
      <Mono>{tool}</Mono>
      <Status of={status ?? "running"} />
    </>
  );
  return (
    <>
      <Fold summary={summary}>
        {input === undefined ? (
          t("This tool's arguments and result are not shown to users.")
        ) : (
          <Facts
            of={[
              [t("Arguments"), <Json key="input" value={input} />],
              [t("Result"), result !== undefined && <Json value={result} />],
            ]}
          />
        )}
      </Fold>
      {tool === "publish_artifact" && status === "ok" && speaker && <Artifact id={key} speaker={speaker} />}
    </>
  );
}

/** The link opens the server's own host page, which keeps the model's page in a sandbox. */
function Artifact({ id, speaker }: { id: string; speaker: Arreio }) {
  const once = { staleTime: "static", gcTime: 0 } as const;
  const link = useData(["artifact link", id], () => speaker.artifacts.link(id, { ttl: "1h" }), once);
  return (
    <Loaded query={link}>
      {({ url }) => (
        <iframe className="artifact" title={t("Artifact")} loading="lazy" src={url.slice(url.indexOf("/v1/pages/"))} />
      )}
    </Loaded>
  );
}

function InlineApproval({ id }: { id: string }) {
  const query = useApproval(id);
  // Somebody else decides it, and the run says that it waits.
  if (query.error instanceof ArreioError && [403, 404].includes(query.error.status)) return null;
  return (
    <Paper p="md" maw="46rem" shadow="xs">
      <Loaded query={query}>{(approval) => <ApprovalCard approval={approval} />}</Loaded>
    </Paper>
  );
}

/** Read only when it is opened, since a long session may have many. */
function Decided({ id, status }: { id: string; status: string }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="fold" onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>
        <span>{t("Decision")}</span>
        <Status of={status} />
      </summary>
      {isOpen && <InlineApproval id={id} />}
    </details>
  );
}

function Note({ event }: { event: Of<"note">["event"] }) {
  const text = noteOf(event);
  if (event.type === "context.recalled" && event.text) {
    return (
      <Fold summary={<span>{text}</span>}>
        <Said>{event.text}</Said>
      </Fold>
    );
  }
  return (
    <Text size="sm" c="dimmed" className="said">
      {text}
    </Text>
  );
}

function noteOf(event: Of<"note">["event"]): string {
  switch (event.type) {
    case "attachment.read":
      return event.error
        ? t("Could not read {name}: {cause}", { name: event.name, cause: event.error })
        : t("Read {name}", { name: event.name });
    case "context.recalled":
      return t("Memories recalled: {count}", { count: event.count });
    case "context.compacted":
      return t("The conversation was shortened to fit the model.");
    case "recovery.attempted":
      return t("Recovering from a failure: {cause}", { cause: event.cause });
    case "delivery.failed":
      return t("Not delivered: {cause}", { cause: event.reason });
    case "session.escalated":
      return `${t("The agent asked for a person.")} ${event.reason ?? ""}`;
    case "session.takenOver":
      return t("A person took over.");
    case "session.handedBack":
      return t("Handed back to the agent.");
    case "session.handedOff":
      return t("Handed to the agent {agent}.", { agent: event.agent });
    case "session.closed":
      return t("The session was closed: {reason}", { reason: event.reason });
  }
}
