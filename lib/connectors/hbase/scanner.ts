// Scans within one region.
import { encodeMessage } from "../../formats/protobuf.ts";
import type { TimeRange } from "../../job/systems/hbase.ts";
import type { Cluster } from "./cluster.ts";
import { familyOf } from "./names.ts";
import type { Server } from "./zookeeper.ts";

const REGION_NAME = 1;
const RESPONSE_BYTES = 1024 * 1024;
const RESPONSE_ROWS = 20_000;

export interface Place {
  name: Buffer;
  server: Server;
}

/** Which cells to read. With neither families nor columns, all. */
export interface Selection extends TimeRange {
  families?: string[];
  /** As `FAMILY:QUALIFIER`. */
  columns?: string[];
}

/** An empty bound is none. */
export interface RowRange {
  start: Buffer;
  /** Whether the row at `start` is left out. */
  isAfter?: boolean;
  end: Buffer;
}

export interface Scanned {
  cells: Buffer;
  /** Whether the last row may go on in the next answer. */
  isPartial: boolean;
  isLast: boolean;
}

export function regionMessage({ name }: Place): Uint8Array {
  return encodeMessage({ 1: REGION_NAME, 2: name });
}

export function columnMessages({ families = [], columns = [] }: Selection): Uint8Array[] {
  return [...new Set([...families, ...columns.map(familyOf)])].map((family) => {
    const own = columns.filter((column) => familyOf(column) === family);
    return encodeMessage({ 1: family, 2: own.map((column) => column.slice(family.length + 1)) });
  });
}

/** Gives the newest version of each cell. `rows` is the most in one answer. */
export async function* scanRegion(
  cluster: Cluster,
  place: Place,
  range: RowRange,
  selection: Selection,
  rows = RESPONSE_ROWS,
): AsyncGenerator<Scanned> {
  const call = await cluster.caller(place.server);
  const { from, to } = selection;
  const scan = encodeMessage({
    1: columnMessages(selection),
    3: range.start,
    4: range.end,
    6: (from ?? to) === undefined ? undefined : encodeMessage({ 1: from, 2: to }),
    // A pass over a whole table should not push its users' blocks out of the cache.
    8: 0,
    10: RESPONSE_BYTES,
    21: range.isAfter ? 0 : 1,
  });
  // Taking rows in parts lets the server answer in time, however few cells match.
  const wishes = { 4: rows, 7: 1, 8: 1 };
  let request = encodeMessage({ 1: regionMessage(place), 2: scan, 6: 0, ...wishes });
  let id: bigint | undefined;
  try {
    for (let sequence = 1; ; sequence++) {
      const { message, cells } = await call("Scan", request);
      const hasMore = (!message.has(3) || message.number(3) === 1) && (!message.has(8) || message.number(8) === 1);
      id = hasMore ? (id ?? message.exactNumber(2)) : undefined;
      yield { cells, isLast: !hasMore, isPartial: hasMore && (cells.length === 0 || message.numbers(7).at(-1) === 1) };
      if (!hasMore) return;
      request = encodeMessage({ 3: id, 6: sequence, ...wishes });
    }
  } finally {
    // The server also closes it by itself, after a minute.
    if (id !== undefined) await call("Scan", encodeMessage({ 3: id, 4: 0, 5: 1 })).catch(() => undefined);
  }
}
