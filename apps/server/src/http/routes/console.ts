import { randomBytes } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import fastifyStatic from "@fastify/static";
import { ROOT } from "../../root.ts";
import type { App } from "../access.ts";

const BUILT = join(ROOT, "dist", "console");
/** As `cspNonce` in the console's build has it. */
const NONCE_MARK = "{nonce}";
const hidden = { schema: { hide: true }, exposeHeadRoute: true };

/** Only styles take the nonce: the component library and the editor write theirs as they run. */
function policy(nonce: string): string {
  return [
    "default-src 'none'",
    "script-src 'self'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self' data:",
    "connect-src 'self'",
    "frame-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join("; ");
}

/** Serves the console's files. It is a client like any other, so nothing here knows who is calling. */
export function consoleRoutes(app: App): void {
  app.register(fastifyStatic, {
    root: join(BUILT, "assets"),
    prefix: "/console/assets/",
    index: false,
    preCompressed: true,
    // Each file's name has its hash.
    immutable: true,
    maxAge: "1y",
  });

  for (const path of ["/console", "/console/*"]) {
    app.get(path, hidden, async (_request, reply) => {
      const page = await readFile(join(BUILT, "index.html"), "utf8");
      const nonce = randomBytes(16).toString("hex");
      reply.headers({
        "content-type": "text/html; charset=utf-8",
        "content-security-policy": policy(nonce),
        "x-content-type-options": "nosniff",
        "referrer-policy": "no-referrer",
        "cache-control": "no-store",
      });
      return page.replaceAll(NONCE_MARK, nonce);
    });
  }
}
