import {
  BookOpen,
  Brain,
  Building2,
  ChartColumn,
  FileCog,
  Flag,
  FlaskConical,
  Inbox,
  KeyRound,
  ListTree,
  LockKeyhole,
  type LucideIcon,
  MailWarning,
  MessageCircle,
  MessagesSquare,
  ScrollText,
  Users,
} from "lucide-react";
import { type ComponentType, lazy } from "react";
import type { Identity } from "../account/account.ts";
import { t } from "../i18n/t.ts";

type Load = () => Promise<{ default: ComponentType<{ id: string }> }>;

/** The server decides what anyone may do. `needs` only spares them pages that would refuse. */
function page(
  path: string,
  label: string,
  icon: LucideIcon,
  needs: "member" | "admin" | "operator",
  list: Load,
  one?: Load,
) {
  return { path, label, icon, needs, List: lazy(list), One: one && lazy(one) };
}

const GROUPS = [
  {
    title: t("Work"),
    pages: [
      page("/", t("Inbox"), Inbox, "member", () => import("../inbox/InboxPage.tsx")),
      page(
        "/chat",
        t("Chat"),
        MessageCircle,
        "member",
        () => import("../chat/StartPage.tsx"),
        () => import("../chat/ChatPage.tsx"),
      ),
      page(
        "/sessions",
        t("Sessions"),
        MessagesSquare,
        "member",
        () => import("../sessions/SessionsPage.tsx"),
        () => import("../sessions/SessionPage.tsx"),
      ),
      page(
        "/runs",
        t("Runs"),
        ListTree,
        "admin",
        () => import("../runs/RunsPage.tsx"),
        () => import("../runs/RunPage.tsx"),
      ),
      page("/overview", t("Overview"), ChartColumn, "admin", () => import("../overview/OverviewPage.tsx")),
    ],
  },
  {
    title: t("Agents"),
    pages: [
      page("/config", t("Config"), FileCog, "admin", () => import("../config/ConfigPage.tsx")),
      page("/memory", t("Memory"), Brain, "admin", () => import("../memory/MemoryPage.tsx")),
      page("/knowledge", t("Knowledge"), BookOpen, "admin", () => import("../knowledge/KnowledgePage.tsx")),
      page(
        "/evals",
        t("Evals"),
        FlaskConical,
        "admin",
        () => import("../evals/EvalsPage.tsx"),
        () => import("../evals/EvalPage.tsx"),
      ),
      page("/flags", t("Flags"), Flag, "admin", () => import("../admin/FlagsPage.tsx")),
    ],
  },
  {
    title: t("Administration"),
    pages: [
      page("/users", t("Users"), Users, "admin", () => import("../admin/UsersPage.tsx")),
      page("/keys", t("Keys"), KeyRound, "admin", () => import("../admin/KeysPage.tsx")),
      page("/secrets", t("Secrets"), LockKeyhole, "admin", () => import("../admin/SecretsPage.tsx")),
      page("/deliveries", t("Deliveries"), MailWarning, "admin", () => import("../admin/DeliveriesPage.tsx")),
      page("/audit", t("Audit log"), ScrollText, "admin", () => import("../admin/AuditPage.tsx")),
      page("/tenants", t("Tenants"), Building2, "operator", () => import("../tenants/TenantsPage.tsx")),
    ],
  },
];

export function pagesFor({ me, isOperator }: Identity) {
  const is = { member: me !== undefined, admin: me?.admin, operator: isOperator };
  return GROUPS.map(({ title, pages }) => ({ title, pages: pages.filter(({ needs }) => is[needs]) })).filter(
    ({ pages }) => pages.length > 0,
  );
}
