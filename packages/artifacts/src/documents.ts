import { hash } from "node:crypto";
import { escapeHtml, type Refusal, type WebPage } from "@arreio/runtime";
import { bridgeScript, chartScript, hostScript } from "./browser/scripts.ts";
import { mapValues } from "./queries.ts";
import type { Stored } from "./table.ts";

const HEAD =
  '<!doctype html><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">';

/** No source names a host, a nonce or a hash, since any of them would let a script be fetched. */
const FRAME_POLICY = [
  "sandbox allow-scripts",
  "default-src 'none'",
  "script-src 'unsafe-inline'",
  "style-src 'unsafe-inline'",
  "img-src data: blob:",
  "font-src data:",
  // Workers would fall back to script-src.
  "worker-src 'none'",
  "webrtc 'block'",
];

const HOST_STYLE = `
  body { display: flex; flex-direction: column; height: 100dvh; margin: 0; font: 14px system-ui, sans-serif }
  header, p { margin: 0; padding: 8px 16px; overflow-wrap: anywhere }
  header { display: flex; flex-wrap: wrap; gap: 4px 16px; justify-content: space-between; background: #f1f2f4 }
  p { max-height: 4lh; overflow: auto; background: #fdf0d5 }
  iframe { flex: 1; border: 0 }`;

/** The model's page, after the chart library and the bridge. Its own doctype and head may follow: parsers allow that. */
export async function framePage({ queries }: Stored, html: string, origins: readonly string[]): Promise<WebPage> {
  const [chart, bridge] = await Promise.all([chartScript(), bridgeScript()]);
  const declared = JSON.stringify(mapValues(queries, ({ params }) => Object.keys(params)));
  return {
    headers: {
      ...policy(FRAME_POLICY, origins),
      // For what CSP does not reach: WebRTC, and the connections and lookups that a browser makes ahead of need.
      "connection-allowlist": "(); webrtc=block",
      "x-dns-prefetch-control": "off",
    },
    body: `${HEAD}<script>${chart}</script><script data-queries="${escapeHtml(declared)}">${bridge}</script>${html}`,
  };
}

export async function hostPage(
  { title, user, queries, createdAt }: Stored,
  { frame, viewer, origins }: { frame: string; viewer?: string; origins: readonly string[] },
): Promise<WebPage> {
  const script = await hostScript();
  const published = `${new Date(createdAt).toISOString().slice(0, 16).replace("T", " ")} UTC`;
  const origin =
    viewer === undefined ? `Made by AI. Snapshot of ${published}.` : `Made by AI for ${user}. Viewing as ${viewer}.`;
  const directives = [
    "default-src 'none'",
    `script-src 'sha256-${hash("sha256", script, "base64")}'`,
    "style-src 'unsafe-inline'",
    "connect-src 'self'",
    // The script narrows this to the frame's own address.
    "frame-src 'self'",
  ];
  return {
    headers: policy(directives, origins),
    body: `${HEAD}<title>${escapeHtml(title)}</title><style>${HOST_STYLE}</style>
<header><strong>${escapeHtml(title)}</strong><span>${escapeHtml(origin)}</span></header><p role="alert" hidden></p>
<script data-frame="${frame}" data-queries="${escapeHtml(Object.keys(queries).join(" "))}">${script}</script>`,
  };
}

export function refusalPage({ status, message }: Refusal, origins: readonly string[]): WebPage {
  return {
    status,
    headers: policy(["sandbox", "default-src 'none'"], origins),
    body: `${HEAD}<title>Artifact</title><p>${escapeHtml(message)}</p>`,
  };
}

/** The last three directives have no fallback to default-src. */
function policy(directives: string[], origins: readonly string[]): Record<string, string> {
  const ancestors = ["frame-ancestors 'self'", ...origins].join(" ");
  return { "content-security-policy": [...directives, "base-uri 'none'", "form-action 'none'", ancestors].join("; ") };
}
