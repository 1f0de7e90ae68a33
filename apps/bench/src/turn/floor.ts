import { request } from "undici";
import { INSTRUCTIONS, MODEL, TOOL } from "./agent.ts";
import { question, type Stubs } from "./standard.ts";

const ORDER = 1;

/** The milliseconds to the answer's first bytes with no server in between: the stubs' own time, and the client's. */
export async function stubsAlone({ modelUrl, toolUrl }: Stubs): Promise<number> {
  const start = performance.now();
  const messages: object[] = [
    { role: "system", content: INSTRUCTIONS },
    { role: "user", content: question(ORDER) },
  ];
  async function callModel() {
    const { statusCode, body } = await request(`${modelUrl}/chat/completions`, {
      method: "POST",
      headers: { authorization: "Bearer stub", "content-type": "application/json" },
      body: JSON.stringify({ model: MODEL, messages, tools: [{ type: "function", function: TOOL }], stream: true }),
    });
    if (statusCode !== 200) throw new Error(`The model's stub refused a request: ${await body.text()}`);
    return body;
  }

  await (await callModel()).text();
  const content = await (await request(`${toolUrl}/${ORDER}`)).body.text();
  const call = { id: "call_1", type: "function", function: { name: TOOL.name, arguments: `{"id":"${ORDER}"}` } };
  messages.push(
    { role: "assistant", content: null, tool_calls: [call] },
    { role: "tool", tool_call_id: call.id, content },
  );
  let firstMs: number | undefined;
  for await (const _ of await callModel()) firstMs ??= performance.now() - start;
  return firstMs ?? Number.NaN;
}
