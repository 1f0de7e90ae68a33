import { Alert, Stack, Tabs, Title } from "@mantine/core";
import { t } from "../i18n/t.ts";
import { useData } from "../ui/data.ts";
import { Loaded } from "../ui/states.tsx";
import { Copyable, Exact } from "../ui/values.tsx";

/** As much of a request's shape as is needed to read it. The JSON has all of it. */
type Request = {
  instructions: string;
  tools: { name: string; description: string }[];
  messages: {
    role: string;
    text?: string;
    parts?: { text?: string; name?: string; arguments?: string }[];
    results?: { text: string }[];
  }[];
};

const ROLES = new Map([
  ["user", t("User")],
  ["assistant", t("Agent")],
  ["tool", t("Result")],
]);

export function Prompt({ runId, step, attempt }: { runId: string; step: number; attempt: number }) {
  const query = useData(["request", runId, step, attempt], (api) => api.runs.request(runId, step, { attempt }));
  return (
    <Loaded query={query}>
      {({ request, exact, problem }) => (
        <>
          <Alert color={exact ? "teal" : "orange"} role="status" py="xs">
            {exact ? t("Rebuilt from the journal. Its hash matches that of the request that was sent.") : problem}
          </Alert>
          {request && (
            <Tabs defaultValue="text" keepMounted={false}>
              <Tabs.List mb="sm">
                <Tabs.Tab value="text">{t("Text")}</Tabs.Tab>
                <Tabs.Tab value="json">JSON</Tabs.Tab>
              </Tabs.List>
              <Tabs.Panel value="text">
                <Stack gap="sm">
                  {sectionsOf(request as Request).map(([title, text], index) => (
                    // biome-ignore lint/suspicious/noArrayIndexKey: A request never changes.
                    <div key={index}>
                      <Title order={3} mb={4}>
                        {title}
                      </Title>
                      <Exact text={text} />
                    </div>
                  ))}
                </Stack>
              </Tabs.Panel>
              <Tabs.Panel value="json">
                <Copyable text={JSON.stringify(request, null, 2)} />
              </Tabs.Panel>
            </Tabs>
          )}
        </>
      )}
    </Loaded>
  );
}

function sectionsOf({ instructions, tools, messages }: Request): [title: string, text: string][] {
  const sections: [string, string][] = [
    [t("Instructions"), instructions],
    [t("Tools"), tools.map(({ name, description }) => `${name}: ${description}`).join("\n")],
    ...messages.map(({ role, text, parts = [], results = [] }): [string, string] => [
      ROLES.get(role) ?? role,
      text ??
        [
          ...parts.map((part) => part.text ?? `${part.name}(${part.arguments})`),
          ...results.map(({ text }) => text),
        ].join("\n\n"),
    ]),
  ];
  return sections.filter(([, text]) => text);
}
