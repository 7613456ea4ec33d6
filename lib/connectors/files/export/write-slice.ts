import type { Slice, SliceInput, Target } from "../../../contracts/destination.ts";
import type { StoreTraits } from "../../../contracts/file-store.ts";
import type { RejectRow, Rows } from "../../../contracts/rows.ts";
import type { Format } from "../../../formats/format.ts";
import type { ExportLayout } from "../../../job/export-layout.ts";
import { nameOf, valuesFolder, type Place } from "../names.ts";
import { splitColumns } from "./column-roles.ts";
import { Roller } from "./rolling.ts";
import { tap, type Uploads } from "./uploads.ts";

export interface SliceExport {
  runId: string;
  slice: Slice;
  target: Target;
  format: Format;
  layout: ExportLayout;
  uploads: Uploads;
  traits: StoreTraits;
}

const PARTITION_BUFFER_BYTES = 64 * 1024 * 1024;
/** Each holds a part of an upload in memory, and in a columnar format a row group. */
const MAX_OPEN_FILES = 4;

/** Stages all the files of one slice. */
export async function writeSlice(work: SliceExport, input: SliceInput): Promise<void> {
  const { runId, slice, target, layout, uploads, traits } = work;
  const place = target.detail as Place;
  if ("file" in place) return writeParts(work, () => place.file, input.rows, input.reject);

  const { folder, extension, partitionBy, valueColumns } = place;
  const columns = target.columns.filter((column) => column !== null);
  const nextName = (): string => nameOf(place, runId, slice, uploads.nextNumber());
  const write = (partition: string, rows: AsyncIterable<Rows>, reject: RejectRow): Promise<void> =>
    writeParts(work, () => folder + partition + nextName() + extension, rows, reject);

  let { rows } = input;
  if (valueColumns) {
    const nextPath = (): string => valuesFolder(place) + nextName() + layout.valueFiles!.extension;
    rows = (await import("./value-files.ts")).withValueFiles(rows, uploads, {
      columns,
      valueColumns,
      folder,
      nextPath,
    });
  }
  if (!partitionBy) return write("", rows, input.reject);

  const { Partitioner } = await import("./partitioner.ts");
  // A store whose calls wait their turn needs one free for the files of values.
  const openFiles = Math.max(Math.min(MAX_OPEN_FILES, traits.requestsAtOnce - 1), 1);
  const bufferBytes = input.bufferBytes ?? PARTITION_BUFFER_BYTES;
  await new Partitioner({ columns, keys: partitionBy, bufferBytes, openFiles, reject: input.reject, write }).run(rows);
}

/** One file, or as many as the job's file size makes it. */
async function writeParts(
  { target, format, layout: { fileBytes }, uploads }: SliceExport,
  nextPath: () => string,
  input: AsyncIterable<Rows>,
  rejectRow: RejectRow,
): Promise<void> {
  const place = target.detail as Place;
  const columns = target.columns.filter((column) => column !== null);
  const { inFiles, inFolders } = splitColumns(columns, "file" in place ? {} : place);
  const iterator = input[Symbol.asyncIterator]();
  const roller = new Roller(iterator, fileBytes ?? Infinity);
  try {
    do {
      let [rowCount, bytes] = [0, 0];
      const rows = tap(
        roller.nextFile(() => bytes),
        (some) => (rowCount += some.rowCount),
      );
      const reject: RejectRow = (rejected) => {
        rowCount--;
        return rejectRow(rejected);
      };
      const encoded = format.encode(inFiles, rows, {
        reject,
        encoding: target.encoding,
        fileBytes,
        folderColumns: inFolders,
      });
      const content = tap(encoded, (chunk) => (bytes += chunk.length));
      const [file] = await uploads.stage([{ path: nextPath(), content }]);
      file!.rows = rowCount;
    } while (roller.hasMore);
  } finally {
    await iterator.return?.();
  }
}
