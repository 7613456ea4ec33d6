// Reads a range of rows, across regions that may move or split meanwhile.
import { areEqual } from "../keyed/bytes.ts";
import { Page, utf8Of } from "../keyed/page.ts";
import { CellCursor, partsOf } from "./cells.ts";
import type { Cluster } from "./cluster.ts";
import { isPassing } from "./errors.ts";
import type { TableName } from "./names.ts";
import { NO_BOUND, regionOf, type Regions } from "./regions.ts";
import { scanRegion, type RowRange, type Scanned, type Selection } from "./scanner.ts";

export interface Subject extends Selection {
  table: TableName;
  /** The family whose fields go by their qualifiers alone. */
  bareFamily?: string;
}

/** `rest` is what is still to be read, and is absent on the last page. */
export async function* pagesOf(
  cluster: Cluster,
  regions: Regions,
  subject: Subject,
  range: RowRange,
  rowsAtOnce?: number,
): AsyncGenerator<{ page: Page; rest?: RowRange }> {
  const nameOf = (spelling: Buffer): string | undefined => fieldName(spelling, subject.bareFamily);
  for (let rest: RowRange | undefined = range, isStale = false; rest;) {
    const { start }: RowRange = rest;
    const open = async (isAgain: boolean): Promise<{ end: Buffer; scan: AsyncGenerator<Scanned>; first: Scanned }> => {
      const region = regionOf(await regions.of(subject.table, isAgain || isStale), start);
      const scan = scanRegion(cluster, region, rest!, subject, rowsAtOnce);
      return { end: region.end, scan, first: (await scan.next()).value as Scanned };
    };
    const { end, scan, first } = await cluster.patiently(open);
    isStale = false;
    try {
      for (
        let scanned: Scanned | undefined = first, held: Buffer = NO_BOUND;
        scanned;
        scanned = (await scan.next()).value as Scanned | undefined
      ) {
        const cells: Buffer = held.length > 0 ? Buffer.concat([held, scanned.cells]) : scanned.cells;
        const { page, unfinished } = pageOf(cells, scanned.isPartial, nameOf);
        held = unfinished;
        if (page.rowCount > 0) rest = { ...range, start: lastKeyOf(page), isAfter: true };
        yield { page, rest };
      }
      const isLast = end.length === 0 || (range.end.length > 0 && range.end.compare(end) <= 0);
      rest = isLast ? undefined : { start: end, end: range.end };
    } catch (error) {
      // The scanner has expired, or its region has gone elsewhere. A new one goes on after the last whole row.
      if (!isPassing(error)) throw error;
      isStale = true;
    } finally {
      await scan.return(undefined);
    }
  }
  yield { page: new Page(NO_BOUND) };
}

export function fieldName(spelling: Buffer, bareFamily: string | undefined): string | undefined {
  const [family, qualifier] = partsOf(spelling).map(utf8Of);
  if (qualifier === undefined) return undefined;
  return family === bareFamily && /^[^:]+$/.test(qualifier) ? qualifier : `${family}:${qualifier}`;
}

function lastKeyOf({ bytes, rows }: Page): Buffer {
  return Buffer.from(bytes.subarray(rows.at(-3), rows.at(-2)));
}

function pageOf(
  bytes: Buffer,
  isPartial: boolean,
  nameOf: (spelling: Buffer) => string | undefined,
): { page: Page; unfinished: Buffer } {
  const page = new Page(bytes);
  let [lastStart, rowStart, rowEnd] = [0, 0, -1];
  for (const cell = new CellCursor(bytes); cell.advance();) {
    if (!areEqual(bytes, cell.rowStart, cell.rowEnd, bytes, rowStart, rowEnd)) {
      lastStart = cell.start;
      page.addRow((rowStart = cell.rowStart), (rowEnd = cell.rowEnd));
    }
    page.addCell(page.fieldAt(cell.rowEnd, cell.columnEnd, nameOf), cell.valueStart, cell.end);
  }
  if (!isPartial || page.rowCount === 0) return { page, unfinished: NO_BOUND };
  page.cells.length = page.rows.splice(-3)[2]!;
  return { page, unfinished: bytes.subarray(lastStart) };
}
