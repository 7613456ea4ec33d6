import type { FileBatch, FileReceiver, FileStep, IncomingFile } from "../../contracts/copy.ts";
import type { Position } from "../../contracts/source.ts";
import type { Design } from "../../store/records.ts";
import type { Attempt } from "../read-slice.ts";
import { pacer, stopwatch } from "../throttle.ts";
import type { Turn } from "../turn.ts";
import { Pool } from "./pool.ts";

/** What the files that are under way may hold in memory together. A file of this size or more is alone. */
const BUFFER_BYTES = 32 * 1024 * 1024;
/** A file of unknown size holds one part. Few come near their bound. */
const UNSIZED_BYTES = BUFFER_BYTES / 4;
/** Each report may be a message to another thread. */
const REPORT_BYTES = 1024 * 1024;

interface CopyPosition {
  batch: number;
  file: number;
  /** The receiver's own. */
  within?: Position;
}

export interface FileWork<Result> {
  admit?(receiver: FileReceiver, files: IncomingFile[], batch: number): Promise<void>;
  handle(receiver: FileReceiver, file: IncomingFile, from?: Position): Promise<FileStep<Result>>;
  /** Called in the files' order. */
  keep(results: Result[]): Promise<void> | void;
}

/** Works on a split's files, many small ones at once, until the split or the time ends. Answers where to go on. */
export async function eachFile<Result>(
  turn: Turn,
  design: Design,
  attempt: Attempt,
  work: FileWork<Result>,
): Promise<Position | undefined> {
  const { split, hold, workers, deadline, signal, onProgress } = attempt;
  const from = (attempt.from as CopyPosition | undefined) ?? { batch: 0, file: 0 };
  const pace = pacer(turn.job.throttle, workers, signal);
  const isTimeToStop = stopwatch(deadline);
  const [source, destination] = await Promise.all([turn.source(), turn.destination()]);
  const options = { isTimeToStop, signal, pauseAboveBytes: design.sizing.splitBytes };
  const receiver = await destination.receive!(turn.load(design), options);
  const bufferBytes = Math.min(turn.job.throttle.bufferBytes ?? Infinity, BUFFER_BYTES);
  let unreported = 0;
  const report = (): void => {
    onProgress?.(0, unreported);
    unreported = 0;
  };
  const onRead = (bytes: number): Promise<void> => {
    signal.throwIfAborted();
    if ((unreported += bytes) >= REPORT_BYTES) report();
    return pace(0, bytes);
  };

  async function workOn({ files, unbroken }: FileBatch, start: CopyPosition): Promise<CopyPosition | undefined> {
    const results: Result[] = [];
    const pool = new Pool(receiver.filesAtOnce, bufferBytes);
    let end: CopyPosition | undefined;
    for (let index = start.file; index < files.length; index++) {
      const file = files[index]!;
      const weight = file.size ?? Math.min(file.sizeAtMost! / 4, UNSIZED_BYTES);
      if (!(await pool.makeRoom(weight))) break;
      if (index > start.file && !unbroken && isTimeToStop()) {
        end = { batch: start.batch, file: index };
        break;
      }
      pool.start(weight, async () => {
        const step = await work.handle(receiver, file, index === start.file ? start.within : undefined);
        if ("result" in step) results[index - start.file] = step.result;
        // Only a file that has its split to itself is left halfway.
        else end = { batch: start.batch, file: index, within: step.from };
      });
    }
    await pool.drain();
    await work.keep(results);
    return end;
  }

  let start = from;
  let end: CopyPosition | undefined;
  for await (const batch of source.batches!(split, { skip: from.batch, hold, onRead })) {
    signal.throwIfAborted();
    await work.admit?.(receiver, batch.files, start.batch);
    end = await workOn(batch, start);
    start = { batch: start.batch + 1, file: 0 };
    if (!end && !batch.isLast && isTimeToStop()) end = start;
    if (end) break;
  }
  report();
  await receiver.finish();
  return end;
}
