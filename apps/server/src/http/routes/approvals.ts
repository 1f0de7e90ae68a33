import { approval, decision, page, pageQuery } from "@arreio/contract";
import { APPROVAL_KINDS, APPROVAL_STATUSES } from "@arreio/core";
import { forbidden, pageRequest, publicPage, UUID } from "@arreio/runtime";
import { z } from "zod";
import type { Services } from "../../services.ts";
import type { App } from "../access.ts";
import { onceFor } from "../idempotency.ts";
import { Inbox } from "../inbox.ts";
import { decideApproval } from "../operations/settle.ts";
import { idParams } from "../owned.ts";

const config = { access: "member" } as const;
const tags = ["approvals"];
const params = idParams;

export function approvalRoutes(app: App, services: Services): void {
  const inbox = new Inbox(services);

  const querystring = pageQuery.extend({
    status: z.enum(APPROVAL_STATUSES).optional(),
    kind: z.enum(APPROVAL_KINDS).optional(),
    sessionId: idParams.shape.id.optional(),
  });
  app.get(
    "/approvals",
    {
      config,
      schema: {
        tags,
        summary: "List the approvals that the caller may decide, newest first",
        querystring,
        response: { 200: page(approval) },
      },
    },
    async ({ caller, query }) => publicPage(await inbox.list(caller, query, pageRequest(query, UUID))),
  );

  app.get(
    "/approvals/:id",
    { config, schema: { tags, summary: "Read an approval", params, response: { 200: approval } } },
    async ({ caller, params }) => {
      const { approval, mayDecide } = await inbox.find(caller, params.id);
      if (!mayDecide && !caller.isAdmin) throw forbidden("Only someone who may decide an approval can read it.");
      return approval;
    },
  );

  app.post(
    "/approvals/:id/decision",
    {
      config,
      schema: {
        tags,
        summary: "Decide an approval",
        description: "The first decision wins, and any other gets 409.",
        params,
        body: decision,
        response: { 200: approval },
      },
    },
    async (request) => {
      const { caller, params, body } = request;
      await decideApproval(services, caller, params.id, body, onceFor(request));
      return (await inbox.find(caller, params.id)).approval;
    },
  );
}
