// A store declares no columns, so they are taken from its first rows.
import { FerrylineError, NoRecordsError } from "../../contracts/errors.ts";
import { NULL_CELL, type Batch } from "../../contracts/rows.ts";
import type { Column, Table } from "../../contracts/schema.ts";
import { emptyProfile, mergeProfiles, profileOf } from "../../inference/profile.ts";
import type { Job } from "../../job/job.ts";
import { tableJob } from "../../job/tables.ts";
import { privacyOf } from "../../mapping/private-columns.ts";
import { CODERS } from "./codings.ts";
import type { Page } from "./page.ts";
import { placed, shaped, type Shape } from "./shape.ts";
import type { KeyedReader } from "./store.ts";

const SAMPLE_ROWS = 1000;
const SAMPLE_BYTES = 4 * 1024 * 1024;
/** As many as PostgreSQL takes. Beyond that, the fields' names are most likely data. */
const MOST_COLUMNS = 1600;

/** Marks the columns that a key was cut into. */
export const KEY_PART = { family: "keyed", declaration: "key" };

export interface TableDetail extends Omit<Shape, "columns"> {
  scope: unknown;
  native?: Column["native"];
  /** For the first columns. Those that were found later are text, and are named as their fields. */
  columns: Shape["columns"];
}

export type KeyedTable = Table<TableDetail>;

export function shapeOf({ columns, detail }: KeyedTable): Shape {
  return { ...detail, columns: columns.map(({ name }, index) => detail.columns[index] ?? textField(name)) };
}

function textField(name: string): Shape["columns"][number] {
  return { name, field: name, coding: "text" };
}

/** Adds the page's further fields to the shape, as text. */
export function widen(shape: Shape, page: Page, table: string): void {
  if (shape.isFixed) return;
  const known = new Set(shape.columns.map(({ field }) => field));
  for (const name of page.names) if (name !== undefined && !known.has(name)) shape.columns.push(textField(name));
  if (shape.columns.length <= MOST_COLUMNS) return;
  throw new FerrylineError(
    "refused",
    `The rows of ${table} have more than ${MOST_COLUMNS} different fields. List those to read in ${shape.section}.columns.`,
  );
}

/** The shape's columns, with the profiles of these batches. */
export function profiledColumns(shape: Shape, native: Column["native"], batches: Batch[]): Column[] {
  return shape.columns.map(({ name, coding }, index): Column => {
    const isKey = index < shape.keyLength;
    const column = { name, nullable: !isKey, native: isKey ? KEY_PART : native };
    const coder = CODERS[coding];
    if (coder) return { ...column, type: coder.type };
    const profile = batches.map((batch) => profileOf(batch, index)).reduce(mergeProfiles, emptyProfile());
    return { ...column, type: { kind: "text" }, untyped: { profile, whole: false, notation: { comma: "unlikely" } } };
  });
}

/** `isOneOfMany` lets a table pass that has no row to show its columns. */
export async function describeTable(
  reader: KeyedReader,
  job: Job,
  wanted: string,
  isOneOfMany: boolean,
): Promise<KeyedTable> {
  const { key, keySeparator, types } = reader.options;
  const { mapping } = tableJob(job, { name: wanted });
  const hidesKeys = key.some((part) => privacyOf(mapping, part) !== undefined);
  const { name, address, estimatedBytes, scope, fields, native, notes } = await reader.find(wanted, hidesKeys);
  const columns = [...new Set([...key, ...(fields ?? [])])].map(textField);
  const shape = { columns, keyLength: key.length, keySeparator, isFixed: !!fields, section: reader.section };

  const pages = await sampleOf(reader, scope);
  if (pages.length === 0 && !fields && !isOneOfMany) {
    throw new NoRecordsError(`${name} has no rows in ${job.source.link.url}, and so shows no columns.`);
  }
  for (const page of pages) widen(shape, page, name);
  for (const [column] of types.filter(([typed]) => !columns.some((each) => each.name === typed))) {
    if (fields) throw new FerrylineError("invalid", `${reader.section}.types names ${column}, which is not read.`);
    // The first rows need not have every field.
    columns.push(textField(column));
  }
  const stated = new Map(types);
  for (const column of columns) column.coding = stated.get(column.name) ?? "text";
  for (const index of binaryColumns(pages, shape)) {
    if (!stated.has(columns[index]!.name)) columns[index]!.coding = "binary";
  }

  const batches = pages.map((page) => shaped(page, shape).batch);
  return {
    name,
    address,
    columns: profiledColumns(shape, native, batches),
    key,
    estimatedBytes,
    pinned: false,
    encodings: [],
    notes,
    detail: { ...shape, scope, native },
  };
}

async function sampleOf(reader: KeyedReader, scope: unknown): Promise<Page[]> {
  const pages: Page[] = [];
  let [rows, bytes] = [0, 0];
  for await (const { data } of reader.pages(scope)) {
    if (data.rowCount === 0) continue;
    pages.push(data);
    if ((rows += data.rowCount) >= SAMPLE_ROWS || (bytes += data.bytes.length) >= SAMPLE_BYTES) break;
  }
  return pages;
}

function binaryColumns(pages: Page[], shape: Shape): Set<number> {
  const found = new Set<number>();
  for (const page of pages.filter(({ isAllUtf8 }) => !isAllUtf8)) {
    const { columnCount, starts, ends } = placed(page, shape).batch;
    starts.forEach(
      (start, cell) => start === NULL_CELL || page.isText(start, ends[cell]!) || found.add(cell % columnCount),
    );
  }
  return found;
}
