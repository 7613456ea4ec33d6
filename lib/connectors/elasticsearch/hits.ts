// A page of a search, through the scanner of JSON files, so that no value passes through JavaScript.
import { isUtf8 } from "node:buffer";
import { FerrylineError } from "../../contracts/errors.ts";
import type { Batch, Reject } from "../../contracts/rows.ts";
import type { Column } from "../../contracts/schema.ts";
import { PADDING } from "../../formats/json/bytes.ts";
import type { Layout } from "../../formats/json/layout.ts";
import { Scanner } from "../../formats/json/scanner.ts";
import { recordLimitOf } from "../../formats/text-options.ts";
import { sliceBatch } from "../../rows/batch.ts";
import { realigned } from "../../rows/realign.ts";
import { documentsAmong } from "../files/file-columns.ts";
import { matcher } from "../name-matcher.ts";

const SOURCE = "_source.";
const MOST_KEYS = 20_000;
const MOST_DEPTH = 256;

export interface Shaping {
  flatten: boolean | string[];
  meta: string[];
  fields?: string[];
}

export interface Hits {
  batch: Batch;
  columns: Column[];
  rejects: Reject[];
}

interface Head {
  timed_out?: boolean;
  _scroll_id?: string;
  _shards?: { failed?: number };
}

/** What comes before the hits. Throws for a page that may lack some. */
export function headOf(page: Buffer, index: string): Head {
  const end = page.indexOf(',"hits":{');
  const head = end < 0 ? undefined : (JSON.parse(`${page.toString("utf8", 0, end)}}`) as Head);
  if (head && !head.timed_out && !head._shards?.failed) return head;
  throw new FerrylineError("transient", `A search of ${index} timed out, or failed on one of its shards.`);
}

/** The last hit's place in the order. Undefined for a page with none. */
export function lastPlace(page: Buffer): number | undefined {
  const at = page.lastIndexOf('"sort":[');
  return at < 0 ? undefined : parseInt(page.toString("latin1", at + '"sort":['.length, at + 32));
}

/** Hits from the place `end` on are left out. The batches own the page's bytes. */
export function* hitsIn(
  page: Buffer,
  index: string,
  shaping: Shaping,
  known: Column[],
  end = Infinity,
): Iterable<Hits> {
  const isDocument = documentsAmong(known);
  const scanner = new Scanner(
    layoutFor(index, shaping),
    false,
    (name) => name.startsWith(SOURCE) && !!isDocument?.(name.slice(SOURCE.length)),
  );
  const wanted = shaping.fields?.map(matcher);
  const isWanted = (name: string): boolean =>
    name.startsWith(SOURCE)
      ? (wanted?.some((matches) => matches({ name: name.slice(SOURCE.length) })) ?? true)
      : shaping.meta.includes(name);
  const isValid = isUtf8(page);

  for (let bytes = page, isDone = false; !isDone;) {
    const { batch, columns, rejects, fatal, consumed, needsBytes } = scanner.scan({
      bytes,
      offset: 0,
      isLast: true,
      isValid,
    });
    if (fatal) throw new FerrylineError("refused", `A document of ${index} cannot be read: ${fatal.reason}.`);
    bytes = bytes.subarray(consumed);
    isDone = needsBytes || bytes.length <= PADDING;

    const sort = columns.findIndex(({ name }) => name === "sort");
    const placeOf = (row: number): number => {
      const cell = row * batch.columnCount + sort;
      return parseInt(batch.bytes.toString("latin1", batch.starts[cell]! + 1, batch.ends[cell]));
    };
    let rowCount = batch.rowCount;
    while (end < Infinity && rowCount > 0 && placeOf(rowCount - 1) >= end) rowCount--;
    const places = columns.flatMap(({ name }, place) => (isWanted(name) ? place : []));
    yield {
      batch: realigned({ ...sliceBatch(batch, 0, rowCount), origin: undefined }, places),
      columns: places.map((place) => ({ ...columns[place]!, name: columns[place]!.name.replace(SOURCE, "") })),
      rejects: rejects
        .filter(({ row }) => (lastPlace(Buffer.from(row as string)) ?? 0) < end)
        .map(({ row, reason, column }) => ({ row, reason, column: column?.replace(SOURCE, "") })),
    };
  }
}

function layoutFor(place: string, { flatten }: Shaping): Layout {
  const opened = flatten === true || ["_source", ...(flatten || []).map((path) => SOURCE + path)];
  return {
    file: { place } as Layout["file"],
    encoding: "utf-8",
    kind: "array",
    path: ["hits", "hits"],
    looksLikeJson: true,
    lineBreak: 0x0a,
    limit: recordLimitOf({ maxRecordSize: "512MB" }),
    maxDepth: MOST_DEPTH,
    maxKeys: MOST_KEYS,
    options: { flatten: opened },
  };
}
