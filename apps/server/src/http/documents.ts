import { z } from "zod";
import { type Document, readDocument } from "../config/document.ts";
import type { App } from "./access.ts";

export const DOCUMENT_SCHEMA = {
  consumes: ["application/json", "application/yaml"],
  documentedBody: z.looseObject({}).describe("As /config.schema.json describes it."),
};

/** Gives `routes` a scope of their own, where a body of any type is left for `documentIn`. */
export function takingDocuments(app: App, routes: (scope: App) => void): void {
  app.register(async (scope: App) => {
    scope.removeAllContentTypeParsers();
    scope.addContentTypeParser("*", { parseAs: "buffer" }, async (_request: unknown, bytes: Buffer) => bytes);
    routes(scope);
  });
}

export function documentIn(body: unknown): Document {
  return readDocument((body as Buffer | undefined) ?? Buffer.alloc(0));
}

/** A version may be given bare, or as a proxy's weak tag. Version 0 is that of what has none yet. */
export function matcher(ifMatch: string | undefined): ((version: number) => boolean) | undefined {
  const tags = ifMatch?.split(",").map((tag) => tag.trim().replace(/^W\/|"/g, ""));
  return tags && ((version) => tags.includes(`${version}`) || (version > 0 && tags.includes("*")));
}
