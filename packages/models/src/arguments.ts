import { parseJson } from "@arreio/core";

/** Follows a call's arguments as they arrive, to tell when they are a whole JSON object. It parses them at most once. */
export class ArgumentsScanner {
  #state: "blank" | "open" | "whole" | "malformed" = "blank";
  #depth = 0;
  #inString = false;
  #escaped = false;

  get blank(): boolean {
    return this.#state === "blank";
  }

  get whole(): boolean {
    return this.#state === "whole";
  }

  /** `text` is all of the arguments so far, and ends with `fragment`. */
  scan(fragment: string, text: string): void {
    if (this.#state !== "open") {
      const start = fragment.trimStart();
      if (start === "") return;
      this.#state = this.blank && start.startsWith("{") ? "open" : "malformed";
    }
    if (this.#state === "open" && this.#closes(fragment)) this.#state = parseJson(text) ? "whole" : "malformed";
  }

  #closes(fragment: string): boolean {
    for (const char of fragment) {
      if (this.#escaped) this.#escaped = false;
      else if (char === '"') this.#inString = !this.#inString;
      else if (this.#inString) this.#escaped = char === "\\";
      else if (char === "{") this.#depth++;
      else if (char === "}" && --this.#depth === 0) return true;
    }
    return false;
  }
}
