import { ActionIcon, Anchor, AppShell, Box, Burger, Button, Group, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { LogOut } from "lucide-react";
import { Suspense } from "react";
import { Redirect, Route, Switch, useLocation } from "wouter";
import { useAccount } from "../account/account.ts";
import { t } from "../i18n/t.ts";
import { Page } from "../ui/Page.tsx";
import { Empty, Loading } from "../ui/states.tsx";
import { Boundary } from "./Boundary.tsx";
import { Brand } from "./Brand.tsx";
import { Navigation } from "./Navigation.tsx";
import { Preferences } from "./Preferences.tsx";
import { pagesFor } from "./pages.ts";
import { TenantSwitch } from "./TenantSwitch.tsx";

export function Shell() {
  const account = useAccount();
  const { me, isOperator, signOut } = account;
  const [isMenuOpen, menu] = useDisclosure();
  const [path] = useLocation();
  const pages = pagesFor(account).flatMap(({ pages }) => pages);

  return (
    <AppShell
      header={{ height: 56 }}
      navbar={{ width: 216, breakpoint: "md", collapsed: { mobile: !isMenuOpen } }}
      padding="md"
    >
      <AppShell.Header>
        <Group h="100%" px="md" gap="sm" wrap="nowrap">
          <Anchor href="#main" className="skip">
            {t("Skip to the page")}
          </Anchor>
          <Burger
            opened={isMenuOpen}
            onClick={menu.toggle}
            hiddenFrom="md"
            size="sm"
            aria-label={t("Menu")}
            aria-expanded={isMenuOpen}
          />
          <Box w={{ md: 204 }}>
            <Brand />
          </Box>
          {isOperator ? (
            <TenantSwitch />
          ) : (
            <Text fw={500} truncate>
              {me?.tenant}
            </Text>
          )}
          <Group ml="auto" gap="xs" wrap="nowrap" visibleFrom="md">
            <Text size="sm" c="dimmed" truncate maw={240} mr="xs">
              {isOperator ? t("The operator") : (me?.user ?? t("Admin key"))}
            </Text>
            <Preferences />
            <ActionIcon variant="default" size={36} aria-label={t("Sign out")} title={t("Sign out")} onClick={signOut}>
              <LogOut size={18} />
            </ActionIcon>
          </Group>
        </Group>
      </AppShell.Header>

      <AppShell.Navbar
        p="xs"
        style={{ overflowY: "auto" }}
        display={{ base: isMenuOpen ? "flex" : "none", md: "flex" }}
      >
        <Navigation onChosen={menu.close} />
        <Group hiddenFrom="md" justify="space-between" p="xs" mt="auto">
          <Preferences />
          <Button variant="default" onClick={signOut}>
            {t("Sign out")}
          </Button>
        </Group>
      </AppShell.Navbar>

      <AppShell.Main id="main">
        <Boundary key={path}>
          <Suspense fallback={<Loading />}>
            <Switch>
              {pages.flatMap(({ path, List, One }) => [
                <Route key={path} path={path}>
                  <List id="" />
                </Route>,
                One && (
                  <Route key={`${path}/:id`} path={`${path}/:id`}>
                    {({ id }) => <One id={id} />}
                  </Route>
                ),
              ])}
              <Route>{me ? <NotFound /> : <Redirect to="/tenants" replace />}</Route>
            </Switch>
          </Suspense>
        </Boundary>
      </AppShell.Main>
    </AppShell>
  );
}

function NotFound() {
  return (
    <Page title={t("Not found")} back={["/", t("Inbox")]}>
      <Empty title={t("There is no such page, or it is not for your role.")} />
    </Page>
  );
}
