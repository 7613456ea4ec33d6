import type { Batch } from "../../contracts/rows.ts";
import type { Piece, Position, ReadOptions, Sizing } from "../../contracts/source.ts";
import { batchOf } from "../../rows/batch.ts";
import type { LazySession } from "../sql/lazy-session.ts";
import type { WarehouseTable } from "./describe.ts";
import { planSplits, type PlanPosition, type WarehouseSplit } from "./splits.ts";
import type { StageFolder } from "./stage-folder.ts";
import type { Warehouse } from "./warehouse.ts";

/** Reads described tables, for a source and for a destination that is read back. */
export class WarehouseReading<Session extends Warehouse> {
  protected readonly session: LazySession<Session>;
  readonly #stage: StageFolder | undefined;

  constructor({ session, stage }: { session: LazySession<Session>; stage?: StageFolder }) {
    this.session = session;
    this.#stage = stage;
  }

  async *splits(
    table: WarehouseTable,
    sizing: Sizing,
    { from }: { from?: Position },
  ): AsyncIterable<Piece<WarehouseSplit>> {
    yield* planSplits(await this.session.get(), table, sizing, from as PlanPosition | undefined);
  }

  async *read(
    { columns, detail }: WarehouseTable,
    { detail: conditions }: WarehouseSplit,
    { from = 0, reject }: ReadOptions,
  ): AsyncIterable<Piece<Batch>> {
    const session = await this.session.get();
    const list = columns
      .map((column, at) => `${session.printed(column, detail.expressions[at]!)} AS c${at}`)
      .join(", ");
    for (let step = from as number; step < conditions.length; step++) {
      const sql = `SELECT ${list} FROM ${detail.from} AND (${conditions[step]})`;
      for await (const data of session.rows(sql, columns, { rowBytes: detail.rowBytes, reject })) yield { data };
      if (step + 1 < conditions.length) yield { data: batchOf([], columns.length), next: step + 1 };
    }
  }

  async close(): Promise<void> {
    await Promise.all([this.session.close(), this.#stage?.close()]);
  }
}
