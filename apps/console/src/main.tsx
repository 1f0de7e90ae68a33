import "@mantine/core/styles.css";
import "@mantine/notifications/styles.css";
import "./styles.css";
import { MantineProvider } from "@mantine/core";
import { Notifications } from "@mantine/notifications";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { Router } from "wouter";
import { Entrance } from "./account/Entrance.tsx";
import { language } from "./i18n/t.ts";
import { colors, nonce, theme } from "./theme.ts";

document.documentElement.lang = language;
// Where a dialog's scroll lock looks for it.
Object.assign(globalThis, { __webpack_nonce__: nonce });

createRoot(document.getElementById("root") as HTMLElement).render(
  <StrictMode>
    <MantineProvider theme={theme} cssVariablesResolver={colors} defaultColorScheme="auto" getStyleNonce={() => nonce}>
      <Notifications position="top-center" />
      <Router base="/console">
        <Entrance />
      </Router>
    </MantineProvider>
  </StrictMode>,
);
