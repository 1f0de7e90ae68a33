const REFERENCE = /<([^<>|]*)(?:\|([^<>]*))?>/g;
const MENTION = /<(?:@|!(?!date\^))([^<>|]+)[^<>]*>/g;
const CHARACTERS: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">" };

/** The people and groups that a message calls on. */
export function mentionedIn(text: string): string[] {
  return [...text.matchAll(MENTION)].map(([, whom = ""]) => whom);
}

/** A message as its sender saw it, less the mentions of the bot. */
export function readable(text: string, bot: string | undefined): string {
  return text
    .replace(REFERENCE, (_, target: string, label?: string) => (target === `@${bot}` ? "" : spelled(target, label)))
    .replace(/&(?:amp|lt|gt);/g, (entity) => CHARACTERS[entity] ?? entity)
    .trim();
}

function spelled(target: string, label: string | undefined): string {
  const [sign, name] = [target.charAt(0), target.slice(1)];
  if (sign === "@" || sign === "#") return sign + (label || name);
  if (sign === "!") return label || `@${name}`;
  // Slack makes a link of whatever looks like an address, with what was typed as its label.
  if (!label || target === label || target.replace(/^\w+:(\/\/)?/, "") === label) return label || target;
  return `[${label}](${target})`;
}
