import { FerrylineError } from "../../contracts/errors.ts";
import type { RejectRow, Rows } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import type { CsvWriting } from "../../job/formats/csv.ts";
import { batchOf, isBatch } from "../../rows/batch.ts";
import type { TextEncoder } from "../recode.ts";
import { isUtf8Name } from "../text-encoding.ts";
import { encodeBatch } from "./encode.ts";
import { writerOfAny, type Writer } from "./write-any.ts";

/** `isUsual` where the options differ from PostgreSQL's `COPY` in no more than the delimiter and the heading. */
type Options = CsvWriting & { delimiter: string; isUsual: boolean };

const UTF8: TextEncoder = { encode: (text) => Buffer.from(text) };

export async function* writeCsv(
  columns: Column[],
  rows: AsyncIterable<Rows>,
  options: Options,
  reject: RejectRow,
): AsyncIterable<Buffer> {
  const { delimiter, encoding = "utf-8", header = true } = options;
  const recode = isUtf8Name(encoding) ? undefined : await import("../recode.ts");
  const encoder = recode?.textEncoder(encoding) ?? UTF8;
  const writerFor = (some: Column[]): Writer =>
    options.isUsual && Buffer.byteLength(delimiter) === 1
      ? (batch) => ({ bytes: encodeBatch(batch, delimiter.charCodeAt(0)), rejects: [] })
      : writerOfAny(some, options, encoder);

  if (options.byteOrderMark ?? recode?.isWideUnicode(encoding)) {
    const mark = encoder.encode("\ufeff");
    if (!mark) throw new FerrylineError("invalid", `${encoding} has no byte order mark. Remove csv.byteOrderMark.`);
    yield mark;
  }
  if (header) {
    const names = batchOf([columns.map(({ name }) => name)], columns.length);
    const {
      bytes,
      rejects: [misfit],
    } = writerFor(columns.map((column) => ({ ...column, type: { kind: "text" } })))(names);
    if (misfit)
      throw new FerrylineError(
        "refused",
        `The name of the column ${misfit.column} cannot be written: ${misfit.reason}.`,
      );
    yield bytes;
  }
  const write = writerFor(columns);
  for await (const some of rows) {
    const { bytes, rejects } = isBatch(some) ? write(some) : { bytes: some.encoded, rejects: [] };
    for (const rejected of rejects) await reject(rejected);
    yield bytes;
  }
}
