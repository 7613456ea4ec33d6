import type { Receipt, Slice, SliceInput } from "../../contracts/destination.ts";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Batch } from "../../contracts/rows.ts";
import { sizeOf } from "../../rows/batch.ts";
import type { SqlTarget } from "./design.ts";
import { conditionOf, type SqlError } from "./errors.ts";
import { qualified } from "./names.ts";
import { narrowDown, type Loader } from "./narrow-down.ts";
import { stagingLoader, stagingTable, type LoadRows } from "./staging.ts";
import { digest, type WorkArea } from "./work-area.ts";

/** How long an attempt waits for an earlier one at the same slice, before it takes that one for hung. */
const PATIENCE_MILLISECONDS = 5000;
/** Rows are kept until the server has accepted them, so that a refusal can be narrowed down. */
const KEPT_BYTES = 8 * 1024 * 1024;

/** A slice's rows and its receipt commit together, and only one attempt at a time gets to try. */
export function writeSlice(area: WorkArea, slice: Slice, input: SliceInput): Promise<Receipt> {
  const target = area.targets[slice.table]!;
  return writeOnce(area, slice, input, async () => {
    const table = qualified(area.syntax, stagingTable(area, target));
    return { rowsWritten: await loadAll(area, target, input, await stagingLoader(area, table, target, slice)) };
  });
}

export async function writeOnce(
  area: WorkArea,
  slice: Slice,
  input: SliceInput,
  write: () => Promise<Pick<Receipt, "rowsWritten" | "rowsSkipped">>,
): Promise<Receipt> {
  const name = area.receiptName(slice);
  const lock = `${area.prefix}_${digest(name, 16)}`;
  const attempt = async (): Promise<Receipt> => {
    const earlier = await area.receipt(slice);
    if (earlier) return earlier;
    const counts = await write();
    const receipt = { ...slice, ...(await input.tally()), ...counts };
    await area.writer.execute(area.insertRow(name, counts.rowsWritten, area.syntax.text(JSON.stringify(receipt))));
    return receipt;
  };

  let done = await area.exclusively(lock, PATIENCE_MILLISECONDS, attempt);
  if (!done) {
    await area.writer.evict(lock);
    done = await area.exclusively(lock, PATIENCE_MILLISECONDS, attempt);
  }
  if (!done) throw new FerrylineError("transient", "Another attempt at the same split would not give way.");
  return done.result;
}

/** Loads the rows that the server takes, and rejects the others. Answers the sum of the loads that were kept. */
export async function loadAll(
  area: WorkArea,
  target: SqlTarget,
  input: SliceInput,
  load: LoadRows,
  onKept?: () => void,
): Promise<number> {
  const { writer } = area;
  const { savepoint } = area.idioms;
  if (target.encoding) return load(input.rows as AsyncIterable<Batch>);

  // One savepoint stands throughout, and moves on after each load that is kept.
  const attempt: Loader["attempt"] = async (rows, keep) => {
    const result = await load(rows).catch((error: unknown) => {
      if (conditionOf(error) !== "bad-rows" || error === sourceError) throw error;
      return error as SqlError;
    });
    const kept = keep && typeof result === "number";
    for (const sql of kept ? [savepoint.release, savepoint.set] : [savepoint.undo]) if (sql) await writer.execute(sql);
    if (kept) onKept?.();
    return result;
  };
  const loader: Loader = { target, attempt, reject: input.reject };

  const source = input.rows[Symbol.asyncIterator]();
  let sourceError: unknown;
  let ended = false;
  async function* nextChunk(kept: Batch[], most: number): AsyncIterable<Batch> {
    for (let bytes = 0; kept.length < most && bytes < Math.min(KEPT_BYTES, input.bufferBytes ?? Infinity);) {
      const next = await source.next().catch((error: unknown) => {
        throw (sourceError = error);
      });
      if (next.done) return void (ended = true);
      const batch = next.value as Batch;
      kept.push(batch);
      bytes += sizeOf(batch) + batch.starts.byteLength + batch.ends.byteLength;
      yield batch;
    }
  }

  let written = 0;
  try {
    await writer.execute(savepoint.set);
    // Where rows were refused more will be, so chunks start small again and less is loaded in vain.
    for (let most = Infinity; !ended;) {
      const kept: Batch[] = [];
      if (most === 1) {
        for await (const batch of nextChunk(kept, most)) {
          const loaded = await narrowDown(loader, batch);
          written += loaded;
          if (loaded === batch.rowCount) most = 2;
        }
        continue;
      }
      const result = await attempt(nextChunk(kept, most), true);
      if (typeof result === "number") written += result;
      else for (const batch of kept) written += await narrowDown(loader, batch);
      most = typeof result === "number" ? most * 2 : 1;
    }
  } finally {
    await source.return?.();
  }
  return written;
}
