import type { Trace, TraceEntry } from "@arreio/client";
import { ChevronRight, Hourglass, Info, LifeBuoy, Sparkles, Wrench } from "lucide-react";
import { duration, usd } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { awaited } from "../i18n/words.ts";
import { Empty } from "../ui/states.tsx";
import { Mono, Status } from "../ui/values.tsx";
import { EntryDetail } from "./EntryDetail.tsx";
import { type Row, waterfall } from "./waterfall.ts";
import "./timeline.css";

const LOOKS = {
  step: [Sparkles, "indigo"],
  call: [Wrench, "teal"],
  wait: [Hourglass, "yellow"],
  recovery: [LifeBuoy, "orange"],
  note: [Info, "gray"],
} as const;
const INDENT_PX = 18;
const MAX_TITLE_CHARS = 60;

export function Timeline({ trace }: { trace: Trace }) {
  const rows = waterfall(trace, Date.now());
  if (rows.length === 0) return <Empty icon={Hourglass} title={t("This run has taken no step")} />;
  return (
    <ol className="timeline" aria-label={t("Timeline")}>
      {rows.map((row) => (
        <Line key={row.key} row={row} />
      ))}
    </ol>
  );
}

function Line({ row: { entry, run, depth, ms, from, to } }: { row: Row }) {
  const [Icon, hue] = LOOKS[entry.type];
  const hasFailed =
    entry.type === "step"
      ? entry.failure
      : entry.type === "call" && ["error", "denied", "unknown"].includes(entry.status ?? "");
  const color = `var(--mantine-color-${hasFailed ? "red" : hue}-6)`;
  const cost = "costUsd" in entry ? entry.costUsd : undefined;
  return (
    <li>
      <details>
        <summary>
          <span className="name" style={{ paddingInlineStart: depth * INDENT_PX }}>
            <ChevronRight size={14} className="chevron" />
            <Icon size={16} color={color} />
            <Title entry={entry} />
          </span>
          <span className="track">
            <span
              className="bar"
              data-type={entry.type}
              style={{ color, left: `${from * 100}%`, width: `${(to - from) * 100}%` }}
            />
          </span>
          <span className="amount">{"ms" in entry && duration(ms)}</span>
          <span className="amount">{cost !== undefined && usd(cost)}</span>
        </summary>
        <div>
          <EntryDetail entry={entry} runId={run.runId} />
        </div>
      </details>
    </li>
  );
}

const clipped = (text: string) => (text.length > MAX_TITLE_CHARS ? `${text.slice(0, MAX_TITLE_CHARS)}…` : text);

function Title({ entry }: { entry: TraceEntry }) {
  switch (entry.type) {
    case "step":
      return (
        <>
          <span>{`${t("Step {number}", { number: entry.step })} · ${entry.model}`}</span>
          {entry.failure && <Status of="failed" />}
        </>
      );
    case "call":
      return (
        <>
          <Mono>{clipped(entry.tool)}</Mono>
          <Status of={entry.status ?? "pending"} />
        </>
      );
    case "wait":
      return <span>{t("Waiting for {what}", { what: awaited(entry.for) })}</span>;
    default:
      return <span>{clipped(entry.text)}</span>;
  }
}
