import { pt } from "./pt.ts";

export const LANGUAGES = { en: "English", "pt-BR": "Português" };
type Language = keyof typeof LANGUAGES;

const KEPT = "arreio.language";
const wanted = localStorage.getItem(KEPT) ?? navigator.language;

/** Fixed for the life of the page, so that any module can translate. */
export const language: Language = wanted.startsWith("pt") ? "pt-BR" : "en";

export function switchLanguage(to: string): void {
  localStorage.setItem(KEPT, to);
  location.reload();
}

/** The English text is the key, so a text with no translation does not compile. */
export function t(text: keyof typeof pt, values: Record<string, string | number> = {}): string {
  return (language === "en" ? text : pt[text]).replace(
    /\{(\w+)\}/g,
    (_, name) => values[name]?.toLocaleString(language) ?? "",
  );
}
