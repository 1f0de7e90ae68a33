import { Box, Button, Group, Paper, Table, Text, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";
import { t } from "../i18n/t.ts";
import type { Pages } from "./data.ts";
import { type Emptiness, Empty, Loaded } from "./states.tsx";

/** A column with no title holds the row's buttons. */
export type Column<Item> = [title: string, cell: (item: Item) => ReactNode, kind?: "figure"];

interface Layout<Item> {
  columns: Column<Item>[];
  keyOf(item: Item): string | number;
}

export function Rows<Item>({ items, columns, keyOf }: Layout<Item> & { items: Item[] }) {
  return (
    <Box style={{ overflowX: "auto" }} pos="relative">
      <Table className="rows" horizontalSpacing="md" verticalSpacing="xs">
        <Table.Thead>
          <Table.Tr>
            {columns.map(([title, , kind]) => (
              <Table.Th key={title} className={kind}>
                {title || <VisuallyHidden>{t("Actions")}</VisuallyHidden>}
              </Table.Th>
            ))}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {items.map((item) => (
            <Table.Tr key={keyOf(item)}>
              {columns.map(([title, cell, kind]) => (
                <Table.Td key={title} data-title={title} className={kind}>
                  {title ? (
                    cell(item)
                  ) : (
                    <Group gap={6} justify="flex-end">
                      {cell(item)}
                    </Group>
                  )}
                </Table.Td>
              ))}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    </Box>
  );
}

export function PagedRows<Item>({ pages, empty, ...layout }: Layout<Item> & { pages: Pages<Item>; empty: Emptiness }) {
  return (
    <Paper style={{ overflow: "hidden" }}>
      <Loaded query={pages.query}>
        {({ data }) => (data.length > 0 ? <Rows items={data} {...layout} /> : <Empty {...empty} />)}
      </Loaded>
      <Pager {...pages} />
    </Paper>
  );
}

export function Pager({ number, previous, next }: Omit<Pages<unknown>, "query">) {
  if (!previous && !next) return null;
  return (
    <Group justify="space-between" p="xs" style={{ borderTop: "1px solid var(--line)" }}>
      <Button variant="default" size="xs" disabled={!previous} onClick={previous}>
        {t("Previous")}
      </Button>
      <Text size="sm" c="dimmed" role="status">
        {t("Page {number}", { number })}
      </Text>
      <Button variant="default" size="xs" disabled={!next} onClick={next}>
        {t("Next")}
      </Button>
    </Group>
  );
}
