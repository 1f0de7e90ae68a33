import { Anchor, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { ChevronLeft } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";

interface Heading {
  title: string;
  hint?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, hint, actions, back, children }: Heading & { back?: [href: string, label: string] }) {
  useDocumentTitle(`${title} · Arreio`);
  return (
    <Stack maw={1320} mx="auto">
      <Group justify="space-between" align="flex-end">
        <div>
          {back && <Back href={back[0]} label={back[1]} />}
          <Title order={1}>{title}</Title>
          {hint && (
            <Text component="div" size="sm" c="dimmed" mt={2}>
              {hint}
            </Text>
          )}
        </div>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </Stack>
  );
}

export function Back({ href, label }: { href: string; label: string }) {
  return (
    <Anchor component={Link} href={href} fz="sm" display="inline-flex" py={2} style={{ alignItems: "center" }}>
      <ChevronLeft size={16} />
      {label}
    </Anchor>
  );
}

export function Section({ title, hint, actions, children }: Heading) {
  return (
    <Paper component="section" p="md" miw={0}>
      <Stack gap="sm">
        <Group justify="space-between" gap="xs">
          <div>
            <Title order={2}>{title}</Title>
            {hint && (
              <Text size="sm" c="dimmed">
                {hint}
              </Text>
            )}
          </div>
          {actions && <Group gap="xs">{actions}</Group>}
        </Group>
        {children}
      </Stack>
    </Paper>
  );
}
