import { t } from "../i18n/t.ts";
import { useConfig } from "../ui/choices.tsx";
import { Views } from "../ui/filters.tsx";
import { Page } from "../ui/Page.tsx";
import { Loaded } from "../ui/states.tsx";
import { Actions } from "./Actions.tsx";
import { Edit } from "./Edit.tsx";
import { Versions } from "./Versions.tsx";

export default function ConfigPage() {
  const query = useConfig();
  const { version, base } = query.data ?? {};
  const hint = [
    version === 0 && t("This tenant has no config yet."),
    version && t("Version {version} is in force.", { version }),
    base && t("It overrides version {version} of the base {name}.", base),
  ];
  return (
    <Page title={t("Config")} hint={hint.filter(Boolean).join(" ")}>
      <Loaded query={query}>
        {(present) => (
          <Views
            of={[
              ["edit", t("Editor"), <Edit key="edit" present={present} />],
              ["versions", t("Versions"), <Versions key="versions" present={present} />],
              ["map", t("Action map"), <Actions key="map" version={present.version} />],
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}
