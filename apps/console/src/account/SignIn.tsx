import { Button, Center, Checkbox, Group, Paper, PasswordInput, Stack, Text, TextInput } from "@mantine/core";
import { type SubmitEvent, useState } from "react";
import { t } from "../i18n/t.ts";
import { Brand } from "../shell/Brand.tsx";
import { Preferences } from "../shell/Preferences.tsx";
import { Fields } from "../ui/fields.ts";
import { Failure } from "../ui/states.tsx";
import { identify } from "./account.ts";
import { type Credential, keep } from "./credential.ts";

export function SignIn({ refusal, onSignedIn }: { refusal?: Error; onSignedIn(credential: Credential): void }) {
  const [failure, setFailure] = useState(refusal);
  const [isBusy, setBusy] = useState(false);

  async function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const fields = new Fields(event.currentTarget);
    const credential = { key: fields.text("key"), tenant: fields.optional("tenant") };
    setBusy(true);
    try {
      await identify(credential);
      keep(credential, fields.isOn("stay"));
      onSignedIn(credential);
    } catch (error) {
      setFailure(error as Error);
      setBusy(false);
    }
  }

  return (
    <Center component="main" mih="100dvh" p="md">
      <Paper component="form" onSubmit={submit} w="100%" maw={420} p="xl">
        <Stack>
          <Group justify="space-between">
            <Brand component="h1" />
            <Preferences />
          </Group>
          <Text size="sm" c="dimmed">
            {t("Sign in with an admin key, the operator's key or your own token.")}
          </Text>
          <PasswordInput name="key" label={t("Key or token")} required autoFocus autoComplete="current-password" />
          <TextInput
            name="tenant"
            label={t("Tenant")}
            description={t("Needed only with a token from your company's identity provider.")}
            autoCapitalize="none"
          />
          <Checkbox name="stay" label={t("Stay signed in on this device")} />
          {failure && <Failure error={failure} />}
          <Button type="submit" loading={isBusy}>
            {t("Sign in")}
          </Button>
        </Stack>
      </Paper>
    </Center>
  );
}
