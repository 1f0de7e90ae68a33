// The standard turn: what is said in it, and the model and tool that every contender talks to.
import { type Script, startModelServer, startTarget } from "@arreio/testkit";
import type { Lab } from "../lab.ts";
import { TOOL } from "./agent.ts";

const ANSWER_CHUNKS = 200;
const WORDS = "Your order left our warehouse this morning and the carrier expects to deliver it by Friday".split(" ");

export interface Stubs {
  modelUrl: string;
  toolUrl: string;
}

export function question(order: number): string {
  return `Where is order ${order}?`;
}

function lookUp(order: number) {
  return { id: `${order}`, status: "shipped", tracking: `BR${order * 7919}` };
}

function answer(tracking: string): string[] {
  return [tracking, ...Array.from({ length: ANSWER_CHUNKS - 1 }, (_, index) => ` ${WORDS[index % WORDS.length]}`)];
}

/** Only the tool knows an order's tracking code, so the right answer proves that the whole loop ran. */
export function verify(order: number, text: string): void {
  if (text !== answer(lookUp(order).tracking).join("")) {
    throw new Error(`The answer about order ${order} is wrong: ${JSON.stringify(text)}`);
  }
}

const script: Script = ({ messages, tools, toolChoice }) => {
  // In a long session, Arreio asks for a summary of its start.
  if (tools.length === 0 || toolChoice === "none") return { text: WORDS.join(" ") };
  const last = messages.at(-1);
  if (last?.role === "tool") return { text: answer(/BR\d+/.exec(last.text)?.[0] ?? last.text) };
  return { calls: [{ name: TOOL.name, input: { id: /order (\d+)/.exec(last?.text ?? "")?.[1] } }] };
};

export async function startStubs(lab: Lab): Promise<Stubs> {
  const model = await lab.keep(startModelServer({ script, record: false }), (server) => server.close());
  const tool = await lab.keep(
    startTarget(({ path }) => ({ body: lookUp(Number(path.split("/").at(-1))) })),
    (server) => server.close(),
  );
  return { modelUrl: `${model.url}/v1`, toolUrl: `${tool.url}/orders` };
}
