import { Grid, NumberInput, Paper, Text } from "@mantine/core";
import { FileCog } from "lucide-react";
import { Link } from "wouter";
import { Diff } from "../editor/Diff.tsx";
import { actor } from "../i18n/format.ts";
import { t } from "../i18n/t.ts";
import { Dialog } from "../ui/actions.tsx";
import type { Present } from "../ui/choices.tsx";
import { useData, usePages } from "../ui/data.ts";
import { useAddress } from "../ui/filters.tsx";
import { Section } from "../ui/Page.tsx";
import { Pager } from "../ui/Rows.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Time } from "../ui/values.tsx";
import { Review } from "./Review.tsx";

/** Version 0 is the nothing before the first. */
function useVersion(version: number) {
  return useData(
    ["config version", version],
    async (api): Promise<Present> => (version > 0 ? api.config.version(version) : { version, config: {} }),
  );
}

export function Versions({ present }: { present: Present }) {
  const [address, change] = useAddress();
  const to = Number(address.to ?? present.version);
  const from = Number(address.from ?? Math.max(0, to - 1));
  const pages = usePages(["config versions"], (api, page) => api.config.versions(page));
  const [before, after] = [useVersion(from), useVersion(to)];
  if (present.version === 0) return <Empty icon={FileCog} title={t("This tenant has no config yet.")} />;

  const old = after.data;
  const actions = (
    <>
      <Text size="sm" c="dimmed" component="label" htmlFor="from">
        {t("Compare with")}
      </Text>
      <NumberInput
        id="from"
        w={76}
        min={0}
        max={present.version}
        allowDecimal={false}
        allowNegative={false}
        value={from}
        onChange={(value) => value !== "" && change({ from: `${value}` })}
      />
      {old && to !== present.version && (
        <Dialog
          key={to}
          label={t("Roll back to this")}
          title={t("Roll back to version {version}", { version: to })}
          confirm={t("Apply")}
          size="xl"
          done={t("The config is applied.")}
          run={(api) => api.config.apply(old.config, { ifVersion: present.version })}
          onDone={() => change({ to: undefined, from: undefined })}
        >
          <Text size="sm">
            {t("It is applied as a new version.")}{" "}
            {old.base && t("The base stays as it is: only the operator changes it.")}
          </Text>
          <Review present={present} read={() => old.config} />
        </Dialog>
      )}
    </>
  );
  return (
    <Grid>
      <Grid.Col span={{ base: 12, md: 3.5 }}>
        <Paper style={{ overflow: "hidden" }}>
          <Loaded query={pages.query}>
            {({ data }) =>
              data.map(({ version, createdAt, createdBy }) => (
                <Link
                  key={version}
                  href={`/config?view=versions&to=${version}`}
                  className="choice"
                  aria-current={version === to}
                >
                  <Text size="sm" fw={500}>
                    {t("Version {version}", { version })}
                  </Text>
                  <Text size="xs" c="dimmed">
                    <Time at={createdAt} /> · {actor(createdBy)}
                  </Text>
                </Link>
              ))
            }
          </Loaded>
          <Pager {...pages} />
        </Paper>
      </Grid.Col>
      <Grid.Col span={{ base: 12, md: 8.5 }}>
        <Section title={t("Version {version}", { version: to })} actions={actions}>
          <Loaded query={before}>
            {(a) => (
              <Loaded query={after}>
                {(b) => <Diff before={a.resolved ?? a.config} after={b.resolved ?? b.config} />}
              </Loaded>
            )}
          </Loaded>
        </Section>
      </Grid.Col>
    </Grid>
  );
}
