import { oneLine } from "./output.ts";

/** Rows as lines whose columns are aligned. A cell may be anybody's text. From `firstFigure` on, they keep right. */
export function table(rows: string[][], firstFigure = Number.POSITIVE_INFINITY): string[] {
  const cells = rows.map((row) => row.map(oneLine));
  const widthOf = (column: number) => cells.reduce((widest, row) => Math.max(widest, row[column]?.length ?? 0), 0);
  const widths = (cells[0] ?? []).map((_, column) => widthOf(column));
  return cells.map((row) =>
    row
      .map((cell, column) => cell[column < firstFigure ? "padEnd" : "padStart"](widths[column] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}
