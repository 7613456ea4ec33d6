import { FerrylineError } from "../../contracts/errors.ts";
import type { Batch, RejectRow } from "../../contracts/rows.ts";
import { BATCH_BYTES } from "../../rows/batch.ts";
import type { Range, DecodedRows, InputFile } from "../format.ts";
import { CR, LF, QUOTE } from "./bytes.ts";
import { scan, type BadRecord, type Scan, type Shape } from "./scan.ts";

export const MAX_RECORD_BYTES = 64 * 1024 * 1024;
/** How much is shown of a record that has no end. */
const EXCERPT_BYTES = 1024;

const UNCLOSED = "a quote is opened and never closed. Close it, and double any quote inside the field";
const TOO_LONG = "the record is longer than 64 MB. Look for a quote that is opened and never closed";

export function falseBoundary(file: InputFile, offset: number): FerrylineError {
  return new FerrylineError("redo-in-sequence", `${file.place} was split at byte ${offset}, inside a record.`);
}

/** Turns a range that begins at a record's start into batches. */
export async function* decode(
  file: InputFile,
  shape: Shape,
  range: Range,
  { stepBytes, reject }: { stepBytes: number; reject: RejectRow },
): AsyncIterable<DecodedRows> {
  const blockBytes = Math.min(BATCH_BYTES, stepBytes);
  let pending: Buffer[] = [];
  let start = range.start;
  let received = start;
  let wanted = blockBytes;

  for await (const chunk of file.read(range.start, range.end)) {
    for (let taken = 0; taken < chunk.length; taken += blockBytes) {
      const piece = chunk.subarray(taken, taken + blockBytes);
      pending.push(piece);
      received += piece.length;
      if (received - start < wanted && received < range.end) continue;

      const block = scan(pending, shape, received === range.end);
      const rest = block.bytes.subarray(block.consumed);
      if (received === range.end && range.end < file.size && !(rest.length === 0 && endsInLineBreak(block.bytes))) {
        throw falseBoundary(file, range.end);
      }
      for (const record of block.badRecords) {
        const row = block.bytes.toString("utf8", record.start, record.end);
        await reject({
          reason: reasonFor(record, shape),
          row,
          origin: { file: file.place, offset: start + record.start },
        });
      }
      const batch = toBatch(block, shape, file.place, start);
      start += block.consumed;
      if (block.consumed > 0) yield { batch, end: start };

      if (rest.length > MAX_RECORD_BYTES || (rest.length > 0 && received === range.end)) {
        const reason = rest.length > MAX_RECORD_BYTES ? TOO_LONG : UNCLOSED;
        await reject({
          reason,
          row: rest.toString("utf8", 0, EXCERPT_BYTES),
          origin: { file: file.place, offset: start },
        });
        // However many dirty rows the job allows, this one may hide any number of others.
        throw new FerrylineError("data", `${file.place} cannot be read past byte ${start}: ${reason}.`);
      }
      pending = [rest];
      // A record that is not whole is scanned again. Waiting for twice the bytes keeps the total linear.
      wanted = Math.min(Math.max(blockBytes, 2 * rest.length), MAX_RECORD_BYTES + 1);
    }
  }
}

function endsInLineBreak(bytes: Buffer): boolean {
  return bytes.at(-1) === LF || bytes.at(-1) === CR;
}

function reasonFor({ flaw, fieldCount }: BadRecord, { columnCount }: Shape): string {
  switch (flaw) {
    case "field-count":
      return (
        `the record has ${fieldCount} ${fieldCount === 1 ? "field" : "fields"}, but the header has ${columnCount}. ` +
        "Give every column a field, and quote a field that holds the delimiter or a line break"
      );
    case "text-after-quote":
      return "text follows a closing quote. Double any quote inside a quoted field, and look for one that is never closed";
    case "space-before-quote":
      return "a space comes before an opening quote. Remove it, or quote the whole field";
    case "not-utf8":
      return "the record is not valid UTF-8. Save the file as UTF-8";
  }
}

function toBatch(block: Scan, { columnCount }: Shape, file: string, blockStart: number): Batch {
  const { bytes, rowCount, starts, ends, rowStarts: offsets } = block;
  for (const cell of block.escapedCells) ends[cell] = unescapeInPlace(bytes, starts[cell]!, ends[cell]!);
  for (let row = 0; row < rowCount; row++) offsets[row]! += blockStart;
  return { rowCount, columnCount, bytes: bytes.subarray(0, block.consumed), starts, ends, origin: { file, offsets } };
}

/** Halves each doubled quote, and answers the cell's new end. */
function unescapeInPlace(bytes: Buffer, start: number, end: number): number {
  let written = start;
  for (let at = start; at < end; at++) {
    if ((bytes[written++] = bytes[at]!) === QUOTE) at++;
  }
  return written;
}
