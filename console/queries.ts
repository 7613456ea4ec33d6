import {
  keepPreviousData,
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
  type UseMutationResult,
  type UseQueryResult,
} from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import type { Setup } from "../cli/console/protocol.ts";
import { call, type ArgumentOf, type CallName, type ResultOf } from "./server.ts";

/** The process that answers may also be moving rows, so asking again takes at most this share of its time. */
const POLLING_SHARE = 0.2;
const FIRST_PAGE: unknown = undefined;
const TYPING_PAUSE_MILLISECONDS = 300;

// The server is on this machine, so being offline is no obstacle.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { retry: false, networkMode: "always", refetchOnWindowFocus: false, gcTime: 60_000 },
    mutations: { networkMode: "always" },
  },
});

const lastMilliseconds = new Map<CallName, number>();

export async function timedCall<Name extends CallName>(
  name: Name,
  argument: ArgumentOf<Name>,
  signal: AbortSignal,
): Promise<ResultOf<Name>> {
  const began = performance.now();
  const result = await call(name, argument, signal);
  lastMilliseconds.set(name, performance.now() - began);
  return result;
}

export function pauseFor(name: CallName, wanted: number | false | undefined, calls = 1): number | false {
  return wanted ? Math.max(wanted, Math.round(((lastMilliseconds.get(name) ?? 0) * calls) / POLLING_SHARE)) : false;
}

interface Asking<Result> {
  enabled?: boolean;
  /** How many milliseconds to wait before asking again. */
  every?: (latest: Result | undefined) => number | false;
  /** Shows the answer to the argument before, until the new one has come. */
  smooth?: boolean;
  /** Asks anew when this changes. */
  epoch?: unknown;
}

export function useCall<Name extends CallName>(
  name: Name,
  argument: ArgumentOf<Name>,
  { enabled, every, smooth, epoch }: Asking<ResultOf<Name>> = {},
): UseQueryResult<ResultOf<Name>> {
  return useQuery({
    queryKey: [name, JSON.stringify(argument), epoch],
    queryFn: ({ signal }) => timedCall(name, argument, signal),
    enabled,
    placeholderData: smooth ? keepPreviousData : undefined,
    refetchInterval: ({ state }) => pauseFor(name, every?.(state.data)),
  });
}

export interface List<Item> {
  /** Undefined until the first page has come. */
  items?: Item[];
  error: Error | null;
  /** Absent when there is no more, or it is on its way. */
  loadMore?: () => void;
}

interface Paging<Name extends CallName, Item> extends Asking<Item[]> {
  /** The field that takes the `next` of the page before. */
  cursor?: "after" | "from";
  itemsOf?: (page: ResultOf<Name>) => Item[];
}

type ItemOf<Name extends CallName> = ResultOf<Name> extends { items: (infer Item)[] } ? Item : never;

export function useList<Name extends CallName, Item = ItemOf<Name>>(
  name: Name,
  argument: ArgumentOf<Name> & object,
  {
    enabled,
    every,
    smooth,
    epoch,
    cursor = "after",
    itemsOf = (page) => (page as { items: Item[] }).items,
  }: Paging<Name, Item> = {},
): List<Item> {
  const query = useInfiniteQuery({
    queryKey: [name, "list", JSON.stringify(argument), epoch],
    queryFn: async ({ pageParam, signal }) => {
      const page = await timedCall(name, { ...argument, [cursor]: pageParam }, signal);
      return { items: itemsOf(page), next: (page as { next?: unknown }).next };
    },
    initialPageParam: FIRST_PAGE,
    getNextPageParam: ({ next }) => next,
    enabled,
    placeholderData: smooth ? keepPreviousData : undefined,
    refetchInterval: ({ state: { data } }) =>
      pauseFor(name, every?.(data?.pages.flatMap(({ items }) => items)), data?.pages.length),
  });
  const items = useMemo(() => query.data?.pages.flatMap((page) => page.items), [query.data]);
  const hasMore = query.hasNextPage && !query.isFetchingNextPage && !query.isPlaceholderData && !query.error;
  return { items, error: query.error, loadMore: hasMore ? () => void query.fetchNextPage() : undefined };
}

/** For a short list that is needed whole. */
export function useWhole<Item>(list: List<Item>): List<Item> {
  useEffect(() => list.loadMore?.());
  return list;
}

/** These reach users' servers or never change, so no action outdates them. */
const LASTING: unknown[] = ["setup", "check", "checkJob", "fields"] satisfies CallName[];

/** Whatever is on the screen is asked for again afterwards, after a failure too. */
export function useAction<Argument = void, Result = unknown>(
  work: (argument: Argument) => Promise<Result>,
): UseMutationResult<Result, Error, Argument> {
  return useMutation({
    mutationFn: work,
    onSettled: () =>
      void queryClient.invalidateQueries({ predicate: ({ queryKey }) => !LASTING.includes(queryKey[0]) }),
  });
}

export const setupQuery = { queryKey: ["setup"], queryFn: () => call("setup", null), staleTime: Infinity };

/** No page is shown before it has come. */
export function useSetup(): Setup {
  return useQuery(setupQuery).data!;
}

/** The value, once it has stopped changing. */
export function useSettled<Value>(value: Value): Value {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), TYPING_PAUSE_MILLISECONDS);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}
