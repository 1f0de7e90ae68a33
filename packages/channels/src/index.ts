import { dangling } from "@arreio/core";
import { type Capability, NotServed, type Section } from "@arreio/runtime";
import { hook } from "./inbox/hook.ts";
import { readInbox } from "./inbox/inbox.ts";
import { sendOutbox } from "./outbox/outbox.ts";
import { reportFailure } from "./outbox/outcome.ts";
import { postApproval, relay } from "./outbox/relay.ts";
import { applyStatuses } from "./outbox/statuses.ts";
import { checkMessage, dial } from "./outreach.ts";
import { personalData } from "./personal-data.ts";
import { resume } from "./resume.ts";
import { routes } from "./routes.ts";
import type { Settings } from "./settings.ts";
import { schema, vendorOf } from "./vendors.ts";
import { SECTION, type Work } from "./work.ts";

const section: Section<Settings, Work> = {
  key: SECTION,
  per: "name",
  schema,

  problems: ({ agent }, { agents }) => dangling(["agent"], agent, "agent", Object.keys(agents)),

  applied: (settings, before) => ({
    tasks: before ? [] : [{ data: { resume: true } }],
    events: vendorOf(settings).approvalsAddress?.(settings) ? ["approval.requested", "approval.decided"] : [],
  }),

  async work({ name, data }, { entry: settings, ...host }) {
    if (host.tenant.suspended) throw new NotServed();
    // What it has left waits in its tables, in case it comes back.
    if (!settings) return;
    const channel = { ...host, name, settings, vendor: vendorOf(settings) };
    if ("inbox" in data) return readInbox(channel, data.inbox);
    if ("statuses" in data) return applyStatuses(channel);
    if ("outbox" in data) return sendOutbox(channel, data.outbox);
    if ("failed" in data) return reportFailure(channel, data.failed);
    if ("resume" in data) return resume(channel);
    await relay(channel, data);
    await postApproval(channel, data);
  },
};

export const channels: Capability = {
  sections: [section],
  routes,
  personalData,
  channels: { hook, dial, checkMessage },
};
