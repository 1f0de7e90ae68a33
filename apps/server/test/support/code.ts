import { all } from "./scenes.ts";
import { callThenTell } from "./world.ts";

/** A tenant whose agent has `run_code`, and whose model makes whatever call the test asks for. */
export async function workshop(world, ...changes) {
  let asked;
  const withCode = (config) => config.agents.support.tools.push("run_code");
  const tenant = await world.tenant((request) => callThenTell({ calls: [asked] })(request), all(withCode, ...changes));

  /** Starts a run in which the model calls a tool. */
  const start = (session, name, input, options = {}) => {
    asked = { name, input };
    return session.say("Go.", options);
  };
  /** What the model's own call came to, once its run has ended. */
  async function resultOf(runId) {
    await tenant.reaches(runId);
    const finished = (await tenant.events(runId)).filter(({ type }) => type === "tool.finished");
    const { status, result } = finished.at(-1);
    return { status, ...result, runId };
  }
  /** `options` has the session, a new one of Ana's by default, and the message's attachments. */
  async function run(input, { session, ...options } = {}) {
    const given = typeof input === "string" ? { code: input } : input;
    return resultOf((await start(session ?? (await tenant.session()), "run_code", given, options)).id);
  }
  return Object.assign(tenant, { start, resultOf, run });
}

export function withCodeTool(keys) {
  return (config) => {
    config.tools.run_code = { type: "code", ...keys };
  };
}

export async function download(world, tenant, user, id) {
  const headers = { authorization: `Bearer ${tenant.admin.key}`, "arreio-user": user };
  const response = await fetch(`${world.url}/v1/files/${id}/content`, { headers });
  return response.ok ? response.text() : response.status;
}
