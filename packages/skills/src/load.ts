import { estimateTokens, pages } from "@arreio/core";
import type { BuiltIn, Guidance, TenantAccess, ToolOutcome } from "@arreio/runtime";
import { LOAD_SKILL, skillsOf } from "./config.ts";
import type { Skill } from "./schema.ts";

/** The specification advises a body of under 5,000 tokens, and instructions are no use in excerpts. */
const RESULT_TOKENS = 6_000;
const PAGE_NOTE_TOKENS = estimateTokens("\n\n[Page 999 of 999. Call again with page 999 for more.]");

export async function guidance({ config }: TenantAccess, agent: string): Promise<Guidance[]> {
  const lines = [...skillsOf(config, agent)].map(
    ([name, skill]) => `- ${name}: ${skill.description.replace(/\s+/g, " ")}`,
  );
  const heading = `You have these skills. When one fits the task, call ${LOAD_SKILL} with its name first, and follow it.`;
  return lines.length === 0 ? [] : [{ text: [heading, ...lines].join("\n"), tool: LOAD_SKILL }];
}

export const loadSkill: BuiltIn = {
  description: "Gives the instructions of one of your skills, or one of the files that come with it.",
  effect: "read",
  contained: true,
  resultTokens: RESULT_TOKENS,
  input: {
    type: "object",
    properties: {
      name: { type: "string", description: "The skill's name." },
      file: { type: "string", description: "A file's path in the skill. Leave it out for the instructions." },
      page: { type: "integer", minimum: 1, description: "1 if left out." },
    },
    required: ["name"],
  },
  async run({ input: { name, file, page = 1 }, run, tenant }) {
    // As with a tool: the run reads what it pinned, for as long as the agent still has it.
    const present = skillsOf(tenant.config, run.agent);
    const skills = new Map([...skillsOf(run.pinned, run.agent)].filter(([known]) => present.has(known)));
    const skill = skills.get(`${name}`);
    if (!skill) return refuse(`There is no such skill. You have: ${[...skills.keys()].join(", ") || "none"}.`);

    const text = textAt(skill, `${file ?? ""}`.replace(/^\.\//, "").normalize());
    if (text === undefined) return refuse(`The skill has no such file. ${listFiles(skill) ?? "It has none."}`);

    const all = pages(text, run.resultTokens - PAGE_NOTE_TOKENS);
    const number = Number(page);
    if (number > all.length) return refuse(`The last page is ${all.length}.`);
    const more = number < all.length ? ` Call again with page ${number + 1} for more.` : "";
    return {
      type: "ok",
      result: all[number - 1] + (all.length > 1 ? `\n\n[Page ${number} of ${all.length}.${more}]` : ""),
    };
  },
};

function textAt(skill: Skill, path: string): string | undefined {
  if (path === "" || path === "SKILL.md") return [skill.instructions, listFiles(skill)].filter(Boolean).join("\n\n");
  return Object.entries(skill.files ?? {}).find(([known]) => known.normalize() === path)?.[1];
}

function listFiles({ files = {} }: Skill): string | undefined {
  const paths = Object.keys(files);
  return paths.length === 0 ? undefined : `Files that ${LOAD_SKILL} can give: ${paths.join(", ")}`;
}

function refuse(result: string): ToolOutcome {
  return { type: "error", result };
}
