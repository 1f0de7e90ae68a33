import { unescape as percentDecode } from "node:querystring";

const FIRST_PORT = 49_000;
/** A server might decode one of these and leave the prefix after all: `/`, `\`, `%`, `;`, a control character. */
const AMBIGUOUS = /%(2f|5c|25|3b|7f|[01][0-9a-f])|%(?![0-9a-f]{2})|;/i;
/** The start of a link that names a host. */
const LINK = /(https?:)?\/\/[^\s"'<>/?#]{1,1000}/gi;

export interface Repository {
  origin: string;
  /** Ends with a slash. */
  prefix: string;
  authorization?: string;
}

export function parseRepository(entry: string): Repository | undefined {
  const url = URL.parse(entry);
  if (!url || !/^https?:$/.test(url.protocol) || url.search || url.hash) return undefined;
  const { origin, pathname, username, password } = url;
  const credentials = Buffer.from(`${percentDecode(username)}:${percentDecode(password)}`).toString("base64");
  return {
    origin,
    prefix: pathname.endsWith("/") ? pathname : `${pathname}/`,
    authorization: username || password ? `Basic ${credentials}` : undefined,
  };
}

/**
 * The operator's list. A guest sees each origin as a port of its own loopback address, with paths unchanged. So
 * relative links work as they are, and the guest needs no names, certificates or passwords.
 */
export class Repositories {
  /** With nothing listed there is still one, so that pip is told why. */
  readonly ports: number[];
  /** The first of the list, as the guest sees it. */
  readonly index: string;
  readonly #origins: string[];
  readonly #longestFirst: Repository[];

  constructor(list: Repository[]) {
    this.#origins = [...new Set(list.map(({ origin }) => origin))];
    this.#longestFirst = list.toSorted((a, b) => b.prefix.length - a.prefix.length);
    this.ports = Array.from({ length: this.#origins.length || 1 }, (_, offset) => FIRST_PORT + offset);
    this.index = `http://127.0.0.1:${FIRST_PORT}${list[0]?.prefix ?? "/"}`;
  }

  /** The address that a guest's request stands for. */
  outside(port: number, path: string): URL | undefined {
    const origin = this.#origins[port - FIRST_PORT];
    return origin && path.startsWith("/") ? (URL.parse(origin + path) ?? undefined) : undefined;
  }

  holding({ origin, pathname }: URL): Repository | undefined {
    const found = this.#longestFirst.find((one) => one.origin === origin && pathname.startsWith(one.prefix));
    return found && !AMBIGUOUS.test(pathname.slice(found.prefix.length)) ? found : undefined;
  }

  /** Points a page's links at the guest's ports. Any password in a link is dropped. */
  inside(text: string, page: URL): string {
    return text.replace(LINK, (link) => {
      const url = URL.parse(link, page.href);
      const offset = url ? this.#origins.indexOf(url.origin) : -1;
      return offset < 0 ? link.replace(/\/\/.*@/, "//") : `http://127.0.0.1:${FIRST_PORT + offset}`;
    });
  }
}
