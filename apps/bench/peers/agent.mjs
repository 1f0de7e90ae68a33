// The agent to run, as src/peers/peer.ts describes it, and the call that its tools make.
export const { model, modelUrl, instructions, maxSteps, tools, durable } = JSON.parse(process.env.AGENT);

export async function callTool({ method, url }, input) {
  const response =
    method === "GET"
      ? await fetch(`${url}/${encodeURIComponent(input.id)}`)
      : await fetch(url, { method, headers: { "content-type": "application/json" }, body: JSON.stringify(input) });
  return response.json();
}
