import { existsSync, realpathSync } from "node:fs";
import { delimiter, join } from "node:path";
import { Arreio, ArreioError, type ArreioOptions } from "@arreio/client";
import { ROOT } from "../../root.ts";
import type { Settings } from "../../settings.ts";
import { DEFAULT_USER, type Example } from "./example.ts";

const STAND_IN =
  "a scripted stand-in, not a real model. For one, set ANTHROPIC_API_KEY, OPENAI_API_KEY or OPENAI_BASE_URL.";

export function describeServer(url: string, settings: Settings, scripted: boolean): string {
  return [
    `Arreio is listening on ${url}`,
    "",
    `  Model         ${scripted ? STAND_IN : describeModel(settings)}`,
    `  Database      ${settings.databaseUrl ? "Postgres, at DATABASE_URL" : `embedded, in ${settings.dataDir}`}`,
    `  API docs      ${url}/docs`,
    `  Operator key  ${isOperatorKeyGiven() ? "the one in ARREIO_OPERATOR_KEY" : settings.operatorKey}`,
  ].join("\n");
}

/** The key is in the fragment, which a browser sends nowhere. The operator's opens every example. */
export function describeConsole(
  operator: { url: string; key: string },
  admin: { tenant: string; key: string },
): string {
  const signIn = new URLSearchParams(isOperatorKeyGiven() ? admin : { ...admin, key: operator.key });
  return `Open the console, signed in:\n\n  ${operator.url}/console/#${signIn}`;
}

/** Such a key may open more than this server, so it is never printed. */
function isOperatorKeyGiven(): boolean {
  return Boolean(process.env.ARREIO_OPERATOR_KEY?.trim());
}

/** Opens a session, the same one at every start, so that the lines to paste have nothing left to fill in. */
export async function describeTenant({ id, sample, config, users }: Example, admin: ArreioOptions): Promise<string> {
  const { agent = Object.keys(config.agents)[0], user = Object.keys(users)[0] ?? DEFAULT_USER, input } = sample;
  const { url, key } = admin;
  const heading = `Tenant ${id}\n\n  Admin key     ${key}`;
  if (agent === undefined) return heading;
  try {
    const session = await new Arreio(admin).as(user).sessions.create({ agent, externalId: `dev-${agent}` });
    const sessionUrl = `${url}/v1/sessions/${session.id}`;
    const caller = ["-H", `Authorization: Bearer ${key}`, "-H", `Arreio-User: ${encodeURIComponent(user)}`];
    const streaming = ["-H", "Accept: text/event-stream", "-H", "Content-Type: application/json"];
    return [
      heading,
      `  Ask as ${user}, and watch the answer stream:`,
      shellLine("curl", "-sSN", `${sessionUrl}/runs`, ...caller, ...streaming, "-d", JSON.stringify({ input })),
      "  Read the conversation, also after a restart:",
      shellLine("curl", "-sS", `${sessionUrl}/messages`, ...caller),
      "  Or talk in another terminal:",
      `    ARREIO_URL=${quote(url)} ARREIO_KEY=${key} ${[...bin(), "chat", agent, "--user", user].map(quote).join(" ")}`,
    ].join("\n\n");
  } catch (error) {
    if (!(error instanceof ArreioError)) throw error;
    return `${heading}\n\n  No session could be opened for ${user} with ${agent}: ${error.message}`;
  }
}

/** Readies a shell for the lines of the example's README. A variable `tax` that names a service becomes `TAX_URL`. */
export function describeBriefly({ id, folder, vars, services }: Example, { url, key }: ArreioOptions): string {
  const addresses = services.flatMap((service) => {
    const name = Object.keys(vars).find((each) => vars[each] === service);
    return name ? `${name.toUpperCase()}_URL=${quote(service)}` : [];
  });
  const command = bin().map(quote).join(" ");
  const shorthand = command === "arreio" ? "" : `; arreio() { ${command} "$@"; }`;
  return [
    `Tenant ${id}`,
    `  Paste this in another terminal, and follow ${join(folder, "README.md")}:`,
    `    export ${[`ARREIO_URL=${quote(url)}`, `ARREIO_KEY=${key}`, ...addresses].join(" ")}${shorthand}`,
  ].join("\n\n");
}

/** Only the origin is shown, since the rest of an address may hold a credential. */
function describeModel({ operatorModel }: Settings): string {
  const { baseUrl, type } = operatorModel?.endpoint ?? {};
  return `${operatorModel?.name}, at ${baseUrl ? new URL(baseUrl).origin : type === "anthropic" ? "Anthropic" : "OpenAI"}`;
}

/** How another shell runs this very program. The folders that npm and npx add to PATH would not be on its PATH. */
function bin(): string[] {
  const self = join(ROOT, "dist", "arreio.js");
  const { PATH = "" } = process.env;
  const found = PATH.split(delimiter)
    .filter((folder) => !folder.includes("node_modules"))
    .map((folder) => join(folder, "arreio"))
    .find(existsSync);
  return found && realpathSync(found) === self ? ["arreio"] : ["node", self];
}

function shellLine(...words: string[]): string {
  return `    ${words.map(quote).join(" ")}`;
}

/** For a POSIX shell. */
function quote(word: string): string {
  return /^[\w@%+:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
}
