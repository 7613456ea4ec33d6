// Turns a run's splits into what the charts draw.
import type { Reading } from "../../cli/console/protocol.ts";
import type { SplitReport } from "../../lib/contracts/inspection.ts";

const MOST_POINTS = 120;
const FEWEST_POINTS = 16;
const RECENT_POINTS = 20;

/** Each rate holds from its time until the next. Times are in milliseconds since the epoch, and rates by the second. */
export interface Rates {
  times: number[];
  rows: number[];
  bytes: number[];
}

/** The last time only ends the step before it. */
function closed({ times, rows, bytes }: Rates, end: number): Rates {
  return times.length === 0
    ? { times, rows, bytes }
    : { times: [...times, end], rows: [...rows, rows.at(-1)!], bytes: [...bytes, bytes.at(-1)!] };
}

export function ratesOfReadings(readings: Reading[]): Rates {
  const steps = readings.slice(0, -1);
  const rateOf = (count: 1 | 2): number[] =>
    steps.map(
      (step, index) => ((readings[index + 1]![count] - step[count]) * 1000) / (readings[index + 1]![0] - step[0]),
    );
  return closed({ times: steps.map(([time]) => time), rows: rateOf(1), bytes: rateOf(2) }, readings.at(-1)?.[0] ?? 0);
}

/** Spreads what each committed slice read evenly over its last attempt. */
export function ratesOfSplits(splits: SplitReport[]): Rates {
  const slices = splits
    .flatMap((split) => split.slices)
    .flatMap(({ attempts, endedAt, rowsRead, bytesRead }) => {
      if (endedAt === undefined) return [];
      const start = attempts.findLast((time) => time <= endedAt) ?? endedAt;
      // S3 tells times in whole seconds.
      const end = endedAt > start ? endedAt : start + (start % 1000 === 0 ? 1000 : 1);
      return { start, end, rowsRead, bytesRead };
    });
  if (slices.length === 0) return { times: [], rows: [], bytes: [] };
  const first = slices.reduce((least, { start }) => Math.min(least, start), Infinity);
  const last = slices.reduce((most, { end }) => Math.max(most, end), 0);
  // A step shorter than a slice would only show the pauses between slices.
  const points = Math.min(Math.max(slices.length >> 2, FEWEST_POINTS), MOST_POINTS);
  const step = (last - first) / points;
  const times = Array.from({ length: points }, (_, point) => first + point * step);
  const rates = { times, rows: times.map(() => 0), bytes: times.map(() => 0) };
  for (const { start, end, rowsRead, bytesRead } of slices) {
    for (let point = Math.floor((start - first) / step); point < points && times[point]! < end; point++) {
      const overlap = Math.min(end, times[point]! + step) - Math.max(start, times[point]!);
      const share = (overlap / (end - start)) * (1000 / step);
      rates.rows[point]! += rowsRead * share;
      rates.bytes[point]! += bytesRead * share;
    }
  }
  return closed(rates, last);
}

/** At the pace of the latest steps in which anything moved. */
export function secondsLeft({ bytes }: Rates, bytesLeft: number): number | undefined {
  const recent = bytes
    .slice(0, -1)
    .filter((rate) => rate > 0)
    .slice(-RECENT_POINTS);
  if (recent.length === 0 || bytesLeft <= 0) return undefined;
  return bytesLeft / (recent.reduce((sum, rate) => sum + rate) / recent.length);
}

/** One attempt at a slice. Of one that did not commit, only the start is known for sure. */
export interface Bar {
  split: number;
  table: string;
  lane: number;
  start: number;
  end: number;
  outcome: "done" | "dirty" | "retried" | "open";
  rowsRead: number;
  rowsDirty: number;
}

/** In the order of their starts, each in the first lane that is free. `now` ends those that are open. */
export function barsOf(splits: SplitReport[], now: number): Bar[] {
  const bars = splits.flatMap(({ table, slices }, split) =>
    slices.flatMap(({ attempts, endedAt, rowsRead, rowsDirty }) =>
      attempts.map((start, attempt): Bar => {
        const next = attempts[attempt + 1];
        const base = { split, table, lane: 0, start };
        if (next !== undefined) return { ...base, end: next, outcome: "retried", rowsRead: 0, rowsDirty: 0 };
        const outcome = endedAt === undefined ? "open" : rowsDirty > 0 ? "dirty" : "done";
        return { ...base, end: Math.max(endedAt ?? now, start), outcome, rowsRead, rowsDirty };
      }),
    ),
  );
  const freeFrom: number[] = [];
  for (const bar of bars.sort((a, b) => a.start - b.start || a.end - b.end)) {
    const free = freeFrom.findIndex((time) => time <= bar.start);
    bar.lane = free < 0 ? freeFrom.length : free;
    freeFrom[bar.lane] = bar.end;
  }
  return bars;
}
