import { Refusal } from "@arreio/runtime";
import type { Vendor } from "../vendor.ts";
import { read } from "./events.ts";
import { download } from "./files.ts";
import { DOUBT_MS } from "./messages.ts";
import { render, send } from "./send.ts";
import type { SlackShapes } from "./shapes.ts";
import { verify } from "./signature.ts";

export const slack: Vendor<SlackShapes> = {
  receive(request, { settings, tenant, clock }) {
    const secret = tenant.secrets.get(settings.signingSecret.secret)?.trim();
    if (!secret) throw new Refusal(503, "not_configured", "The channel's signing secret is not set.");
    verify(request, secret, clock.now());
    return read(request.body.toString(), settings);
  },
  download,
  render,
  send,
  doubtMs: () => DOUBT_MS,
  // Slack's rates are for each of its own channels, and so are kept in turns.ts.
  paces: [],
  approvalsAddress: ({ approvals }) => (approvals ? { channel: approvals } : undefined),
};
