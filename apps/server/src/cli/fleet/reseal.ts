import type { Resealing } from "@arreio/client";
import { connect } from "../connect.ts";
import { type Reporting, report } from "../output.ts";
import { count } from "../words.ts";

export async function reseal(options: Reporting): Promise<void> {
  const { operator } = connect("the operator's key");
  const all: Omit<Resealing, "nextCursor"> = { resealed: 0, left: [] };
  for (let cursor: string | null | undefined; cursor !== null; ) {
    const page = await operator.reseal({ cursor });
    all.resealed += page.resealed;
    all.left.push(...page.left);
    cursor = page.nextCursor;
  }
  report(options, all, [
    ...all.left.map(({ tenant, problem }) => `${tenant ?? "(operator)"}: ${problem}`),
    `Resealed ${count(all.resealed, "value")}. ${all.left.length > 0 ? "Keep the fallbacks, and run this again." : "Nothing stored needs a fallback now."}`,
  ]);
  process.exitCode = all.left.length > 0 ? 1 : 0;
}
