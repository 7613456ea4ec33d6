// Reads a range of rows, across regions that may move or split meanwhile.
import { areEqual } from "../keyed/bytes.ts";
import { Page, utf8Of } from "../keyed/page.ts";
import { CellCursor, partsOf } from "./cells.ts";
import type { Cluster } from "./cluster.ts";
import { isPassing } from "./errors.ts";
import type { TableName } from "./names.ts";
import { NO_BOUND, regionOf, type Regions } from "./regions.ts";
import { scanRegion, type RowRange, type Scanned, type Selection } from "./scanner.ts";

/** Of scanners, with no row read in between. */
const MOST_LOSSES = 5;

export interface Subject extends Selection {
  table: TableName;
  /** The family whose fields go by their qualifiers alone. */
  bareFamily?: string;
}

/** `rest` is what is still to be read. Only a page that has got further has it, and the last has not. */
export async function* pagesOf(
  cluster: Cluster,
  regions: Regions,
  subject: Subject,
  range: RowRange,
  rowsAtOnce?: number,
): AsyncGenerator<{ page: Page; rest?: RowRange }> {
  const nameOf = (spelling: Buffer): string | undefined => fieldName(spelling, subject.bareFamily);
  const open = (rest: RowRange): Promise<{ end: Buffer; scan: AsyncGenerator<Scanned>; first: Scanned }> =>
    cluster.patiently(async (isAgain) => {
      const region = regionOf(await regions.of(subject.table, isAgain), rest.start);
      const scan = scanRegion(cluster, region, rest, subject, rowsAtOnce);
      return { end: region.end, scan, first: (await scan.next()).value as Scanned };
    });

  let losses = 0;
  for (let rest: RowRange | undefined = range; rest;) {
    const { end, scan, first } = await open(rest);
    const isLastRegion = end.length === 0 || (range.end.length > 0 && range.end.compare(end) <= 0);
    try {
      for (let scanned = first, held: Buffer = NO_BOUND; ; scanned = (await scan.next()).value as Scanned) {
        const cells: Buffer = held.length > 0 ? Buffer.concat([held, scanned.cells]) : scanned.cells;
        const { page, unfinished } = pageOf(cells, scanned.isPartial, nameOf);
        held = unfinished;
        if (scanned.isLast) rest = isLastRegion ? undefined : { start: end, end: range.end };
        else if (page.rowCount > 0) rest = { start: lastKeyOf(page), isAfter: true, end: range.end };
        else continue;
        losses = 0;
        yield { page, rest };
        if (scanned.isLast) break;
      }
    } catch (error) {
      // The scanner has expired, or its region has gone elsewhere. A new one goes on after the last whole row.
      if (!isPassing(error) || ++losses > MOST_LOSSES) throw error;
    } finally {
      await scan.return(undefined);
    }
  }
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
  page.dropLastRow();
  return { page, unfinished: bytes.subarray(lastStart) };
}
