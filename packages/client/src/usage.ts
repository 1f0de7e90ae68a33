import type { Transport } from "./transport.ts";

export function usage(_transport: () => Transport) {
  return {};
}
