import type { Command } from "commander";

export function explainCommands(_program: Command): void {}
