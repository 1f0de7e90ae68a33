import type { Command } from "commander";

export function usageCommands(_program: Command): void {}
