import type { Message } from "@arreio/client";
import { Group, Text, VisuallyHidden } from "@mantine/core";
import { Paperclip } from "lucide-react";
import { t } from "../i18n/t.ts";
import { Action, SMALL } from "../ui/actions.tsx";
import { download } from "../ui/download.ts";
import { Markdown } from "./Markdown.tsx";
import "./conversation.css";

const AUTHORS = new Map([
  ["person", t("A person from the company")],
  ["platform", t("The company")],
  ["policy", t("Automatic message")],
]);

export function Bubble({ message }: { message: Pick<Message, "role" | "text" | "attachments" | "from" | "template"> }) {
  const { role, text, attachments, from = "", template } = message;
  const author = AUTHORS.get(from);
  return (
    <div className="bubble" data-role={role}>
      {author ? (
        <Text size="xs" c="dimmed" fw={500}>
          {author}
        </Text>
      ) : (
        <VisuallyHidden>{role === "user" ? t("User") : t("Agent")}: </VisuallyHidden>
      )}
      {role === "user" || from === "person" ? (
        <div className="said">{text}</div>
      ) : (
        <Markdown text={text || (template?.name ?? "")} />
      )}
      {attachments && (
        <Group gap={6} mt={6}>
          {attachments.map(({ id, name }) => (
            <Action
              key={id}
              label={name}
              look={{ ...SMALL, leftSection: <Paperclip size={13} /> }}
              run={(api) => api.files.download(id)}
              onDone={(content) => download(name, content)}
            />
          ))}
        </Group>
      )}
    </div>
  );
}
