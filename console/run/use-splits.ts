import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { useEffect } from "react";
import type { SplitsPage } from "../../lib/contracts/inspection.ts";
import { pauseFor, timedCall } from "../queries.ts";

/** Asks only from the first split that was not done, since those before it never change. */
async function readOn(runId: string, known: SplitsPage | undefined, signal: AbortSignal): Promise<SplitsPage> {
  const open = known?.splits.findIndex(({ done }) => !done) ?? 0;
  let all = known && { ...known, splits: open < 0 ? known.splits : known.splits.slice(0, open) };
  for (;;) {
    const { generation, splits, next } = await timedCall("splits", { runId, from: all?.splits.length }, signal);
    if (all && all.generation !== generation) return readOn(runId, undefined, signal);
    all = { generation, splits: (all?.splits ?? []).concat(splits) };
    if (next === undefined) return all;
  }
}

export function useSplits(runId: string, isLive: boolean): UseQueryResult<SplitsPage> {
  const query = useQuery({
    queryKey: ["splits", runId],
    queryFn: ({ client, queryKey, signal }) => readOn(runId, client.getQueryData(queryKey), signal),
    refetchInterval: () => pauseFor("splits", isLive && 1500),
    structuralSharing: false,
  });
  const { refetch } = query;
  // Once more when the run ends.
  useEffect(() => (isLive ? () => void refetch() : undefined), [isLive, refetch]);
  return query;
}
