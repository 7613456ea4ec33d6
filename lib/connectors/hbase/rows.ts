// Reads and changes the rows of a batch.
import { setTimeout as sleep } from "node:timers/promises";
import { NULL_CELL } from "../../contracts/rows.ts";
import { encodeMessage } from "../../formats/protobuf.ts";
import { wordsOf } from "../keyed/bytes.ts";
import type { Entries } from "../keyed/entries.ts";
import type { KeyedDetail, Overwrite } from "../keyed/store.ts";
import { DELETE_COLUMN, PUT, spellingOf, type CellBlock } from "./cells.ts";
import type { Cluster } from "./cluster.ts";
import type { HBaseError } from "./errors.ts";
import { multi, MUTATIONS, type Batched } from "./multi.ts";
import type { TableName } from "./names.ts";
import { NO_BOUND, type Regions } from "./regions.ts";
import { columnMessages } from "./scanner.ts";

const FILTERS = "org.apache.hadoop.hbase.filter";
const FIRST_CELL = encodeMessage({ 4: encodeMessage({ 1: `${FILTERS}.FirstKeyOnlyFilter`, 2: NO_BOUND }) });
const NO_VALUES = encodeMessage({ 1: `${FILTERS}.KeyOnlyFilter`, 2: encodeMessage({ 1: 0 }) });
/** A deletion hides what is put in the same millisecond. */
const AFTER_DELETING_MILLISECONDS = 2;

export class Rows {
  readonly #entries: Entries;
  readonly #run: (batched: Omit<Batched, "table" | "entries">, rows: number[]) => Promise<void>;

  constructor(cluster: Cluster, regions: Regions, table: TableName, entries: Entries) {
    this.#entries = entries;
    this.#run = (batched, rows) => multi(cluster, regions, { ...batched, table, entries }, rows);
  }

  async exist(rows: number[]): Promise<boolean[]> {
    const found = new Set<number>();
    await this.#run({ action: { get: FIRST_CELL }, onCell: (row) => found.add(row) }, rows);
    return rows.map((row) => found.has(row));
  }

  /** Answers what each cell holds afterwards. */
  async append(field: string, rows: number[], texts: string[]): Promise<string[]> {
    const column = wordsOf(spellingOf(field));
    const values = new Map(rows.map((row, index) => [row, texts[index]!]));
    const addCells = (block: CellBlock, row: number): number => {
      block.addCell(PUT, column, wordsOf(Buffer.from(values.get(row)!)));
      return 1;
    };
    const results = new Map<number, string>();
    await this.#run(
      {
        action: { mutation: MUTATIONS.append, addCells },
        onCell: (row, cell) => results.set(row, cell.value.toString()),
      },
      rows,
    );
    return rows.map((row) => results.get(row)!);
  }

  /** A row is never deleted as a whole, since an attempt that died after that would have lost it. */
  async put(detail: KeyedDetail, rows: number[], overwrite: Overwrite): Promise<Map<number, string>> {
    const { columnCount, bytes, starts, ends } = this.#entries.values;
    const { stored } = detail;
    const columns = detail.fields.map((field) => wordsOf(spellingOf(field)));
    const values = wordsOf(bytes);
    const stale = overwrite === "none" ? undefined : await this.#staleCells(detail, rows, overwrite);
    const addCells = (block: CellBlock, row: number): number => {
      let count = 0;
      for (const column of stored) {
        const cell = row * columnCount + column;
        if (starts[cell] === NULL_CELL) continue;
        block.addCell(PUT, columns[column]!, values, starts[cell], ends[cell]);
        count++;
      }
      return count;
    };
    const refused = new Map<number, string>();
    const onError = (row: number, error: HBaseError): void => {
      if (!/exceeds limit/.test(error.reason)) throw error;
      refused.set(row, `a value is larger than HBase's hbase.server.keyvalue.maxsize: ${error.reason}`);
    };
    await this.#run({ action: { mutation: MUTATIONS.put, addCells }, onError }, rows);
    if (stale?.size)
      await this.#delete(
        stale,
        [...stale.keys()].filter((row) => !refused.has(row)),
      );
    return refused;
  }

  /** By row, the cells that are there and should not stay. A deletion for every NULL would swell a sparse table. */
  async #staleCells(
    { stored, fields }: KeyedDetail,
    rows: number[],
    overwrite: Overwrite,
  ): Promise<Map<number, Buffer[]>> {
    const { columnCount, starts } = this.#entries.values;
    const isNull = (row: number, column: number): boolean => starts[row * columnCount + column] === NULL_CELL;
    const places = new Map(stored.map((column) => [spellingOf(fields[column]!).toString("latin1"), column]));
    const isUpdate = overwrite === "update";
    const get = encodeMessage({
      2: isUpdate ? columnMessages({ columns: stored.map((column) => fields[column]!) }) : [],
      4: NO_VALUES,
    });
    const stale = new Map<number, Buffer[]>();
    const onCell: Batched["onCell"] = (row, cell) => {
      const column = places.get(cell.bytes.toString("latin1", cell.rowEnd, cell.columnEnd));
      if (column !== undefined && !isNull(row, column)) return;
      if (!stale.get(row)?.push(cell.column)) stale.set(row, [cell.column]);
    };
    await this.#run(
      { action: { get }, onCell },
      isUpdate ? rows.filter((row) => stored.some((column) => isNull(row, column))) : rows,
    );
    return stale;
  }

  async #delete(cells: Map<number, Buffer[]>, rows: number[]): Promise<void> {
    const addCells = (block: CellBlock, row: number): number => {
      for (const column of cells.get(row)!) block.addCell(DELETE_COLUMN, wordsOf(column), wordsOf(NO_BOUND));
      return cells.get(row)!.length;
    };
    await this.#run({ action: { mutation: MUTATIONS.delete, addCells } }, rows);
    await sleep(AFTER_DELETING_MILLISECONDS);
  }
}
