import { type CSSVariablesResolver, createTheme } from "@mantine/core";
import { t } from "./i18n/t.ts";

/** Lets a style element that is made in the page pass the server's CSP. */
export const nonce = document.querySelector<HTMLMetaElement>("meta[property=csp-nonce]")?.nonce ?? "";

const closable = { defaultProps: { closeButtonProps: { "aria-label": t("Close") } } };

export const theme = createTheme({
  primaryColor: "indigo",
  primaryShade: 7,
  defaultRadius: "md",
  respectReducedMotion: true,
  cursorType: "pointer",
  headings: {
    fontWeight: "600",
    sizes: { h1: { fontSize: "1.5rem" }, h2: { fontSize: "1.05rem" }, h3: { fontSize: "0.9rem" } },
  },
  components: {
    Modal: closable,
    Notification: closable,
    Anchor: { defaultProps: { inherit: true } },
    Paper: { defaultProps: { withBorder: true } },
  },
});

/** The library's own quiet colours fall short of WCAG's contrast. */
export const colors: CSSVariablesResolver = () => ({
  variables: {},
  light: {
    "--mantine-color-dimmed": "#5c646d",
    "--mantine-color-placeholder": "#6b737c",
    "--mantine-color-error": "#c92a2a",
    "--mantine-color-anchor": "#364fc7",
  },
  dark: {
    "--mantine-color-dimmed": "#a9a9a9",
    "--mantine-color-placeholder": "#9d9d9d",
    "--mantine-color-error": "#ff8787",
    "--mantine-color-anchor": "#91a7ff",
  },
});
