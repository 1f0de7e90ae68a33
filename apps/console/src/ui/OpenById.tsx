import { TextInput } from "@mantine/core";
import { Search } from "lucide-react";
import type { SubmitEvent } from "react";
import { useLocation } from "wouter";
import { t } from "../i18n/t.ts";
import { Fields } from "./fields.ts";

/** For an id from a log, a webhook or a customer's complaint. */
export function OpenById({ to }: { to: "runs" | "sessions" }) {
  const [, go] = useLocation();
  function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    go(`/${to}/${encodeURIComponent(new Fields(event.currentTarget).text("id"))}`);
  }
  return (
    <form onSubmit={submit}>
      <TextInput
        name="id"
        aria-label={t("Open by id")}
        placeholder={t("Open by id")}
        leftSection={<Search size={16} />}
      />
    </form>
  );
}
