import { hasRoundedNumber, type Json, type JsonObject, jsonOrText, nestsTooDeep, validatorFor } from "@arreio/core";
import type { ToolCall, ToolOutcome } from "@arreio/runtime";
import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import type { Definition } from "./peer.ts";

const MAX_FILES = 10;
const MEDIA_TYPE = /^[\w.+-]{1,60}\/([\w.+-]{1,100})$/;

/** Keeps bytes that a model cannot read, and says where they are. */
type Keep = (base64: string, mimeType: string | undefined) => Promise<JsonObject>;

/** The server has answered, so whatever is wrong with the answer, the call is not lost. */
export async function outcomeOf(call: ToolCall, tool: Definition, answer: CallToolResult): Promise<ToolOutcome> {
  const data = answer.structuredContent as Json | undefined;
  const problem = answer.isError ? undefined : dataProblem(tool, data);
  if (problem && call.spec.effect === "read") return { type: "error", result: `The server's result ${problem}.` };

  const result = await resultOf(answer.content, nestsTooDeep(data) ? undefined : data, keeper(call));
  if (answer.isError) return { type: "error", result };
  return { type: "ok", result: problem ? { note: `The call succeeded, but its result ${problem}.`, result } : result };
}

function dataProblem({ outputSchema }: Definition, data: Json | undefined): string | undefined {
  if (nestsTooDeep(data)) return "nests too deep";
  if (!outputSchema) return undefined;
  if (data === undefined) return "lacks the structured content that its schema promises";
  const { $schema: _, ...schema } = outputSchema;
  try {
    const problem = validatorFor(schema, { foreign: true })(data);
    return problem && `does not match its own schema: ${problem}`;
  } catch {
    // A schema that cannot be used promises nothing.
    return undefined;
  }
}

async function resultOf(blocks: ContentBlock[], data: Json | undefined, keep: Keep): Promise<Json> {
  const texts = blocks.flatMap((block) => (block.type === "text" ? block.text : []));
  if (texts.length === blocks.length) {
    const text = texts.join("\n");
    // Text beside structured content repeats it, and has the digits that parsing loses.
    return data === undefined || (text && hasRoundedNumber(data)) ? parsedIfExact(text) : data;
  }
  const content: Json[] = [];
  for (const block of blocks) content.push(await partOf(block, keep));
  return data === undefined ? { content } : { data, content };
}

/** Many servers answer with JSON as text. Parsed, it can be excerpted by its parts and read by conditions. */
function parsedIfExact(text: string): Json {
  return /^\s*[{[]/.test(text) ? jsonOrText(text) : text;
}

async function partOf(block: ContentBlock, keep: Keep): Promise<JsonObject> {
  const { type } = block;
  switch (type) {
    case "text":
      return { type, text: block.text };
    case "image":
    case "audio":
      return { type, ...(await keep(block.data, block.mimeType)) };
    case "resource_link":
      return { type, uri: block.uri, name: block.name, ...(block.description && { description: block.description }) };
    case "resource": {
      const { resource } = block;
      const content = "text" in resource ? { text: resource.text } : await keep(resource.blob, resource.mimeType);
      return { type, uri: resource.uri, ...content };
    }
  }
}

function keeper({ tenant, run, spec }: ToolCall): Keep {
  let count = 0;
  return async (base64, stated = "") => {
    const [type = "application/octet-stream", subtype = "bin"] = MEDIA_TYPE.exec(stated) ?? [];
    const content = Buffer.from(base64, "base64");
    const about = { mimeType: type, bytes: content.length };
    if (++count > MAX_FILES) return { ...about, note: `Not kept: a result may have ${MAX_FILES} files.` };
    const file = { name: `${spec.name}-${count}.${subtype.replace(/\+.*/, "")}`, type, content };
    const added = await tenant
      .transaction((tx) => tenant.files.add(tx, run.user.id, file))
      .catch(() => ({ error: "It could not be stored." }));
    return "id" in added ? { ...about, file: added.id } : { ...about, note: `Not kept: ${added.error}` };
  };
}
