import { connect } from "../connect.ts";
import { print } from "../outline.ts";
import { exactJson, oneLine, type Reporting, report } from "../output.ts";
import { storyOf } from "./story.ts";

type Options = Reporting & { step?: number; attempt?: number };

export async function why(id: string, options: Options): Promise<void> {
  const { step, attempt, json } = options;
  if (attempt !== undefined && step === undefined) throw new Error("--attempt needs --step.");
  const { runs } = connect("the tenant's admin key");
  if (step === undefined) {
    const trace = await runs.trace(id);
    return json ? report(options, trace, []) : print(storyOf(trace));
  }

  const rebuilt = await runs.request(id, step, { attempt });
  process.exitCode = rebuilt.exact ? 0 : 1;
  if (json) return report(options, rebuilt, []);
  // The verdict goes to standard error, so that the request can be piped.
  if (rebuilt.request) console.log(exactJson(rebuilt.request, 2));
  const verdict = rebuilt.exact ? "matches its hash" : "does NOT match its hash";
  console.error(
    oneLine(`Step ${step}, attempt ${rebuilt.attempt}, ${verdict}, ${rebuilt.hash}. ${rebuilt.problem ?? ""}`),
  );
}
