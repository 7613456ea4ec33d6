// Puts a page's keys and fields into a table's columns.
import { NULL_CELL, type Batch, type Reject } from "../../contracts/rows.ts";
import type { Coding } from "../../job/systems/keyed.ts";
import { BatchEdits } from "../../rows/batch-edits.ts";
import { areEqual, indexWithin } from "./bytes.ts";
import { CODERS } from "./codings.ts";
import type { Page } from "./page.ts";

export interface Shape {
  /** The first `keyLength` are the key's. */
  columns: { name: string; field: string; coding: Coding }[];
  keyLength: number;
  keySeparator: string;
  /** Whether other fields are meant to be left out. */
  isFixed: boolean;
  /** What messages call the options. */
  section: string;
}

type Rejections = [row: number, column: number, reason: string][];

/** Every row of the page, with its values as they are stored. */
export function placed(page: Page, shape: Shape): { batch: Batch; rejections: Rejections } {
  const { rowCount, bytes } = page;
  const columnCount = shape.columns.length;
  const starts = new Int32Array(rowCount * columnCount).fill(NULL_CELL);
  const batch = { rowCount, columnCount, bytes, starts, ends: new Int32Array(starts.length) };
  const rejections: Rejections = [...page.flaws].map(([row, reason]) => [row, 0, reason]);
  placeKeys(page, shape, batch, rejections);
  placeFields(page, shape, batch, rejections);
  return { batch, rejections };
}

export function shaped(page: Page, shape: Shape): { batch: Batch; rejects: Reject[] } {
  const { batch, rejections } = placed(page, shape);
  const decoding = new BatchEdits(batch);
  for (const column of shape.columns.keys()) decode(page, shape, batch, column, decoding, rejections);
  // Only now, so that the rejected rows are shown decoded.
  const edits = new BatchEdits(decoding.finish().batch);
  for (const [row, column, reason] of rejections) edits.reject(row, shape.columns[column]!.name, reason);
  return edits.finish();
}

/** The last part takes all that is left, separators included. */
function placeKeys({ rows, bytes }: Page, shape: Shape, batch: Batch, rejections: Rejections): void {
  const { rowCount, columnCount, starts, ends } = batch;
  const separator = Buffer.from(shape.keySeparator);
  const widths = shape.columns.map(({ coding }) => CODERS[coding]?.width);
  for (let row = 0; row < rowCount; row++) {
    const end = rows[3 * row + 1]!;
    let [start, part] = [rows[3 * row]!, 0];
    for (; part < shape.keyLength - 1; part++) {
      const width = widths[part];
      const cut = indexWithin(bytes, start + (width ?? 0), end, separator);
      if (cut < 0) {
        rejections.push([row, part + 1, `the key has fewer than the ${shape.keyLength} parts of ${shape.section}.key`]);
        break;
      }
      starts[row * columnCount + part] = start;
      ends[row * columnCount + part] = cut;
      start = cut + separator.length;
    }
    starts[row * columnCount + part] = start;
    ends[row * columnCount + part] = end;
  }
}

function placeFields(page: Page, shape: Shape, batch: Batch, rejections: Rejections): void {
  const { rowCount, columnCount, bytes, starts, ends } = batch;
  const { rows, cells, names } = page;
  const byField = new Map(shape.columns.map(({ field }, column) => [field, column]));
  const places = names.map((name) => (name === undefined ? -1 : (byField.get(name) ?? -1)));
  for (let row = 0; row < rowCount; row++) {
    for (let at = rows[3 * row + 2]!, last = page.endOf(row); at < last; at += 3) {
      const column = places[cells[at]!]!;
      const cell = row * columnCount + column;
      if (column >= shape.keyLength) {
        starts[cell] = cells[at + 1]!;
        ends[cell] = cells[at + 2]!;
      } else if (column >= 0) {
        if (areEqual(bytes, starts[cell]!, ends[cell]!, bytes, cells[at + 1]!, cells[at + 2]!)) continue;
        const fix = `Give the key's part another name in ${shape.section}.key`;
        rejections.push([row, column, `the field of this name differs from the key's part. ${fix}`]);
      } else if (!shape.isFixed && names[cells[at]!] === undefined) {
        const fix = `List the others in ${shape.section}.columns`;
        rejections.push([row, 0, `the name of one of its fields is no UTF-8 text. ${fix}`]);
      }
    }
  }
}

function decode(
  page: Page,
  { columns, section }: Shape,
  { rowCount, columnCount, bytes, starts, ends }: Batch,
  column: number,
  edits: BatchEdits,
  rejections: Rejections,
): void {
  const { coding } = columns[column]!;
  const coder = CODERS[coding];
  if (!coder && page.isAllUtf8) return;
  for (let row = 0, cell = column; row < rowCount; row++, cell += columnCount) {
    const start = starts[cell]!;
    const end = ends[cell]!;
    if (start === NULL_CELL || (!coder && page.isText(start, end))) continue;
    const fits = coder && (coder.width ?? end - start) === end - start;
    edits.replace(cell, (fits ? coder : CODERS.binary!).decode(bytes.subarray(start, end)));
    if (fits) continue;
    const problem = coder ? `has ${end - start} bytes, and a ${coding} has ${coder.width}` : "is no UTF-8 text";
    rejections.push([row, column, `the value ${problem}. Make the column binary in ${section}.types`]);
  }
}
