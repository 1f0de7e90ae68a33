import { type Endpoint, REDACTED } from "@arreio/runtime";

/** Anything shorter turns up in a message by chance. */
const MIN_CREDENTIAL_CHARS = 4;
/** OpenAI quotes a wrong key with its middle starred out, which still shows both ends. */
const MASKED_KEY = /[\w-]{0,20}\*{4,}[\w-]{0,20}/g;

/** A provider's message, without the key, header values or query values that it may have echoed. */
export function withoutCredentials(message: string, { apiKey = "", headers = {}, baseUrl = "" }: Endpoint): string {
  const query = URL.parse(baseUrl)?.searchParams.values() ?? [];
  return [apiKey, ...Object.values(headers), ...query]
    .map((value) => value.trim().toWellFormed())
    .flatMap((value) => [value, value.replace(/^\w+ +/, "")])
    .filter((value) => value.length >= MIN_CREDENTIAL_CHARS)
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)])
    .sort((a, b) => b.length - a.length)
    .reduce((rest, value) => rest.replaceAll(value, REDACTED), message)
    .replace(MASKED_KEY, REDACTED);
}
