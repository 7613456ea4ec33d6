import { NULL_CELL, type Batch } from "../../contracts/rows.ts";
import { ByteList, runsInto, wordsOf } from "./bytes.ts";
import { CODERS } from "./codings.ts";
import type { Flaw, KeyedDetail } from "./store.ts";

/** A batch's rows as a store takes them. */
export interface Entries {
  /** Each value as it is stored. */
  values: Batch;
  /** The key of a row lies from `keyEnds[row]` up to `keyEnds[row + 1]`. */
  keys: Buffer;
  keyEnds: Int32Array;
  /** Rows whose key could not be told from another's. */
  flaws: Map<number, Flaw>;
}

export function keyOf({ keys, keyEnds }: Entries, row: number): Buffer {
  return keys.subarray(keyEnds[row], keyEnds[row + 1]);
}

/** The key's cells are never NULL, since their columns do not take that. */
export function entriesOf(batch: Batch, detail: KeyedDetail, keySeparator: string, section: string): Entries {
  const values = encoded(batch, detail);
  const { rowCount, columnCount, bytes, starts, ends } = values;
  const separator = Buffer.from(keySeparator);
  const keys = new ByteList(16 * rowCount);
  const words = wordsOf(bytes);
  const keyEnds = new Int32Array(rowCount + 1);
  const flaws = new Map<number, Flaw>();
  const last = detail.key.at(-1);
  const reason = `this part of the key holds the separator. Choose another ${section}.keySeparator, or put the column last`;
  for (let row = 0; row < rowCount; row++) {
    for (const column of detail.key) {
      const cell = row * columnCount + column;
      keys.addPart(words, starts[cell], ends[cell]);
      if (column === last) break;
      keys.add(separator);
      const hasWidth = CODERS[detail.codings[column]!]?.width !== undefined;
      if (!hasWidth && runsInto(bytes, starts[cell]!, ends[cell]!, separator)) flaws.set(row, { column, reason });
    }
    keyEnds[row + 1] = keys.length;
  }
  return { values, keys: keys.finish(), keyEnds, flaws };
}

function encoded(batch: Batch, { codings }: KeyedDetail): Batch {
  if (codings.every((coding) => !CODERS[coding])) return batch;
  const { rowCount, columnCount, bytes } = batch;
  const [starts, ends] = [batch.starts.slice(), batch.ends.slice()];
  const all = new ByteList(2 * bytes.length);
  all.add(bytes);
  for (const [column, coding] of codings.entries()) {
    const coder = CODERS[coding];
    for (let cell = column; coder && cell < rowCount * columnCount; cell += columnCount) {
      if (starts[cell] === NULL_CELL) continue;
      const value = coder.encode(bytes.toString("latin1", starts[cell], ends[cell]));
      starts[cell] = all.length;
      all.add(value);
      ends[cell] = all.length;
    }
  }
  return { ...batch, bytes: all.finish(), starts, ends };
}

/** For a store in which a row exists only through its fields. */
export function flawOfEmptyRow(
  { stored }: KeyedDetail,
  { values }: Entries,
  row: number,
  section: string,
): Flaw | undefined {
  for (const column of stored) if (values.starts[row * values.columnCount + column] !== NULL_CELL) return undefined;
  return { reason: `all its values are NULL, which leaves nothing to store. Set ${section}.keyFields: true` };
}
