import type { Arreio, Page, PageQuery } from "@arreio/client";
import { type UseQueryOptions, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";
import { useState } from "react";
import { useAccount } from "../account/account.ts";

export const PAGE_SIZE = 25;
/** How often a page that shows live state asks again, while its tab is visible. */
export const POLL_MS = 2_500;
/** Of a list that is read whole, such as the choices of a menu. */
const MAX_WHOLE_LIST = 5_000;
export const LARGEST_PAGE = { limit: 500 };

type Options<Data> = Omit<UseQueryOptions<Data>, "queryKey" | "queryFn">;

/** `key` must hold all that `read` depends on. */
export function useData<Data>(
  key: unknown[],
  read: (api: Arreio, signal: AbortSignal) => Promise<Data>,
  options?: Options<Data>,
) {
  const { api } = useAccount();
  return useQuery({ queryKey: key, queryFn: ({ signal }) => read(api, signal), ...options });
}

export type Pages<Item> = ReturnType<typeof usePages<Item>>;

/** One page of a list at a time. Another `key` starts again at the first. */
export function usePages<Item>(
  key: unknown[],
  read: (api: Arreio, page: PageQuery) => Promise<Page<Item>>,
  options?: Options<Page<Item>>,
) {
  const list = JSON.stringify(key);
  const [trail, setTrail] = useState({ list, cursors: [] as string[] });
  const cursors = trail.list === list ? trail.cursors : [];
  const cursor = cursors.at(-1);
  const query = useData([...key, "page", cursor], (api) => read(api, { limit: PAGE_SIZE, cursor }), options);
  const next = query.data?.nextCursor;
  return {
    query,
    number: cursors.length + 1,
    previous: cursor === undefined ? undefined : () => setTrail({ list, cursors: cursors.slice(0, -1) }),
    next: next ? () => setTrail({ list, cursors: [...cursors, next] }) : undefined,
  };
}

export async function whole<Item>(listing: AsyncIterable<Item>): Promise<Item[]> {
  const items: Item[] = [];
  for await (const item of listing) if (items.push(item) === MAX_WHOLE_LIST) break;
  return items;
}

/** A change. Whatever is on the screen is read again after it, and also after a refusal, which may mean it was stale. */
export function useChange<Input, Result>(
  change: (api: Arreio, input: Input) => Promise<Result>,
  onSuccess?: (result: Result) => void,
) {
  const { api } = useAccount();
  const cache = useQueryClient();
  return useMutation({
    mutationFn: (input: Input) => change(api, input),
    onSuccess: (result) => onSuccess?.(result),
    onSettled: () => void cache.invalidateQueries(),
  });
}
