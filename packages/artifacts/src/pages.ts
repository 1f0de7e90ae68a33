import { artifactArguments } from "@arreio/contract";
import { forbidden, notFound, pageRoute, Refusal, type WebPage } from "@arreio/runtime";
import { z } from "zod";
import { answerFromSnapshot, answerLive } from "./answer.ts";
import { framePage, hostPage, refusalPage } from "./documents.ts";
import { openLink, sealLink } from "./links.ts";
import { contentOf } from "./table.ts";

const tag = "artifacts";
const params = z.object({ link: z.string() });

export const pages = [
  pageRoute({
    method: "GET",
    path: "/artifacts/:link",
    tag,
    summary: "Show an artifact in a frame, and relay its queries",
    params,
    handle: (visit) =>
      forPeople(visit.tenant.config.origins, async (origins) => {
        const { link, artifact } = await openLink(visit, "host");
        const frame = `frames/${sealLink(visit.tenant, link, "frame")}`;
        return hostPage(artifact, { frame, viewer: link.holder?.user, origins });
      }),
  }),

  pageRoute({
    method: "GET",
    path: "/artifacts/frames/:link",
    tag,
    summary: "An artifact's own page, for a sandboxed frame",
    params,
    handle: (visit) =>
      forPeople(visit.tenant.config.origins, async (origins) => {
        // With no host above it, only some browsers keep a page from navigating away with what it holds.
        if (visit.headers["sec-fetch-dest"] === "document") throw forbidden("This page is shown only in a frame.");
        const { artifact } = await openLink(visit, "frame");
        const html = await visit.tenant.transaction((tx) => contentOf(tx, artifact.id, "html"));
        if (html === undefined) throw notFound("artifact");
        return framePage(artifact, html, origins);
      }),
  }),

  pageRoute({
    method: "POST",
    path: "/artifacts/:link/queries/:name",
    tag,
    summary: "Run one of an artifact's queries as a link's user, or answer from the snapshot if it has none",
    params: params.extend({ name: z.string() }),
    body: artifactArguments,
    async handle(visit) {
      const { artifact, live } = await openLink(visit, "host");
      const asked = { artifact, name: visit.params.name, params: visit.body.params };
      const result = await (live ? answerLive(asked, live.viewer, live.read) : answerFromSnapshot(asked, visit.tenant));
      return { headers: { "content-type": "application/json; charset=utf-8" }, body: JSON.stringify({ result }) };
    },
  }),
];

/** A person who follows a dead link reads a sentence, and not a problem document. */
async function forPeople(origins: readonly string[], show: (origins: readonly string[]) => Promise<WebPage>) {
  try {
    return await show(origins);
  } catch (error) {
    if (error instanceof Refusal) return refusalPage(error, origins);
    throw error;
  }
}
