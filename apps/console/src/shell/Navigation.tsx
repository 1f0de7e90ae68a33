import { Badge, NavLink, Text } from "@mantine/core";
import { Link, useLocation } from "wouter";
import { useAccount } from "../account/account.ts";
import { useApprovals } from "../inbox/approvals.ts";
import { pagesFor } from "./pages.ts";

export function Navigation({ onChosen }: { onChosen(): void }) {
  const [here] = useLocation();
  const section = `/${here.split("/")[1]}`;
  return pagesFor(useAccount()).map(({ title, pages }) => (
    <div key={title}>
      <Text size="xs" c="dimmed" fw={600} px="sm" pt="sm" pb={4}>
        {title}
      </Text>
      {pages.map(({ path, label, icon: Icon }) => (
        <NavLink
          key={path}
          component={Link}
          href={path}
          label={label}
          aria-current={path === section ? "page" : undefined}
          leftSection={<Icon size={17} />}
          rightSection={path === "/" && <PendingCount />}
          py={{ base: 8, md: 5 }}
          bdrs="md"
          onClick={onChosen}
        />
      ))}
    </div>
  ));
}

function PendingCount() {
  const { query, next } = useApprovals("pending");
  const count = query.data?.data.length;
  return count ? <Badge size="sm">{`${count}${next ? "+" : ""}`}</Badge> : null;
}
