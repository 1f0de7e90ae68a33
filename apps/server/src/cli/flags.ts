export const JSON_FLAG = ["--json", "report as JSON"] as const;
