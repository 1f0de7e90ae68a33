import { t } from "../i18n/t.ts";

/** What a form holds, by each field's name. */
export class Fields {
  readonly #data: FormData;

  constructor(form: HTMLFormElement) {
    this.#data = new FormData(form);
  }

  /** As it was typed. */
  raw(name: string): string {
    return `${this.#data.get(name) ?? ""}`;
  }

  text(name: string): string {
    return this.raw(name).trim();
  }

  optional(name: string): string | undefined {
    return this.text(name) || undefined;
  }

  number(name: string): number | undefined {
    return this.text(name) ? Number(this.text(name)) : undefined;
  }

  isOn(name: string): boolean {
    return this.#data.has(name);
  }

  /** Of a group of checkboxes. */
  all(name: string): string[] {
    return this.#data.getAll(name).map(String);
  }

  lines(name: string): string[] {
    return this.text(name)
      .split("\n")
      .flatMap((line) => line.trim() || []);
  }

  file(name: string): File | undefined {
    const file = this.#data.get(name);
    return file instanceof File && file.name ? file : undefined;
  }

  /** The server checks its shape. */
  json(name: string, label: string) {
    try {
      return this.text(name) ? JSON.parse(this.text(name)) : undefined;
    } catch (error) {
      throw new Error(t("{field} is not JSON: {cause}", { field: label, cause: (error as Error).message }));
    }
  }
}
