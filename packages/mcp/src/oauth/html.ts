import { hash } from "node:crypto";
import { escapeHtml, type WebPage } from "@arreio/runtime";
import type { Consent } from "./consent.ts";

const STYLE = `
  :root { color-scheme: light dark; font: 1rem/1.5 system-ui, sans-serif }
  body { max-width: 34rem; margin: 3rem auto; padding: 0 1rem; overflow-wrap: anywhere }
  dt { font-size: .85rem; opacity: .75 }
  dd { margin: 0 0 .75rem; font-weight: 600 }
  button { font: inherit; padding: .5rem 1.25rem; margin-right: .5rem }`;
const POLICY = `default-src 'none'; style-src 'sha256-${hash("sha256", STYLE, "base64")}'; base-uri 'none'; frame-ancestors 'none'`;

export function question({ account, authority }: Consent): WebPage {
  const facts = {
    Company: account.tenant.id,
    "User of its assistant": account.user,
    Service: `${account.server}, at ${account.url.host}`,
    "You will sign in at": new URL(authority.metadata.authorization_endpoint).host,
    "Rights asked for": authority.scopes.join(", ") || "Those that the service gives by default",
  };
  const rows = Object.entries(facts).map(([term, fact]) => `<dt>${term}</dt><dd>${escapeHtml(fact)}</dd>`);
  return page(
    200,
    "Connect your account",
    `<dl>${rows.join("")}</dl>
<p>The assistant will be able to use your account whenever this user talks to it.
<strong>Go on only if you are this user, and asked for this yourself.</strong></p>
<form method="post"><button>Continue</button><button formaction="?decline">Decline</button></form>`,
  );
}

export function notice(status: number, title: string, text: string): WebPage {
  return page(status, title, `<p>${escapeHtml(text)}</p>`);
}

function page(status: number, title: string, content: string): WebPage {
  const body = `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${STYLE}</style>
<h1>${title}</h1>
${content}
</html>`;
  return { status, headers: { "content-security-policy": POLICY }, body };
}
