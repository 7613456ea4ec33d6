import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { liveWatcher } from "../../cli/console/driver.ts";
import type { Live } from "../../cli/console/protocol.ts";
import {
  converted,
  moved,
  remapped,
  removed,
  removedColumns,
  restored,
  rowsOf,
} from "../../console/editor/fields/mapping.ts";
import { valueOfText } from "../../console/forms/schema.ts";
import { barsOf, ratesOfReadings, ratesOfSplits, secondsLeft } from "../../console/run/series.ts";
import type { FieldsPreview, SplitReport } from "../../lib/contracts/inspection.ts";

const columns = ["id", "Name", "phone"].map((name) => ({ name, type: "text", isKey: false, samples: [] }));
const preview: FieldsPreview = {
  copiesFiles: false,
  columns,
  fields: [],
  destinationColumns: null,
  rejects: [],
  problem: null,
};
const rowsFor = (mapping: Record<string, unknown>) => rowsOf(mapping, preview);

describe("the field editor", () => {
  it("reads pairs that are written as text, and swaps two that would collide", () => {
    const mapping = { fields: "name = full_name\n\nphone=tel" };
    const rows = rowsFor(mapping);
    expect(rows.map(({ target }) => target)).toEqual(["id", "full_name", "tel"]);
    expect(remapped(mapping, rows, rows[1]!, "tel")).toEqual({
      fields: [
        { from: "name", to: "tel" },
        { from: "phone", to: "full_name" },
      ],
    });
  });

  it("leaves nothing behind when an edit is undone, unless the job needs the entry", () => {
    const undo = (mapping: Record<string, unknown>) => remapped(mapping, rowsFor(mapping), rowsFor(mapping)[0]!, "id");
    const fields = [{ from: "id", to: "key" }];
    expect(undo({ fields })).toEqual({});
    expect(undo({ fields, unlisted: "refuse" }).fields).toEqual([{ from: "id" }]);
    expect(undo({ fields, by: "position" }).fields).toEqual([{ from: "id", to: "id" }]);
  });

  it("excludes a masked column that is removed, and restores it with its mask", () => {
    const masked = converted({}, [rowsFor({})[2]!], () => ["mask"]);
    const row = rowsFor(masked)[2]!;
    const without = removed(masked, rowsFor(masked), [row]);
    expect(without).toEqual({ exclude: [{ from: "phone", convert: ["mask"] }] });
    expect(restored(without, "phone")).toEqual(masked);
    expect(rowsFor(without).map(({ name }) => name)).toEqual(["id", "Name"]);

    const twice = { fields: [row.entry, { from: "phone", to: "raw" }] };
    expect(removed(twice, rowsFor(twice), [rowsFor(twice)[3]!])).toEqual(masked);
  });

  it("loses no column of a job that copies only those it lists", () => {
    const mapping = { unlisted: "exclude", fields: ["id", "Name"] };
    const rows = rowsFor(mapping);
    expect(rows.map(({ name }) => name)).toEqual(["id", "Name"]);
    expect(remapped(mapping, rows, rows[1]!, "n").fields).toEqual([{ from: "id" }, { from: "Name", to: "n" }]);
    expect(removedColumns(mapping, rows, preview)).toEqual(["phone"]);
    expect(restored(mapping, "phone").fields).toEqual([{ from: "id" }, { from: "Name" }, { from: "phone" }]);
  });

  it("keeps the order in step with renames and removals", () => {
    const ordered = moved({}, rowsFor({}), rowsFor({})[2]!, 0);
    const renamed = remapped(ordered, rowsFor(ordered), rowsFor(ordered)[0]!, "tel");
    expect(renamed.order).toEqual(["tel", "id", "Name"]);
    expect(removed(renamed, rowsFor(renamed), [rowsFor(renamed)[1]!]).order).toEqual(["tel", "Name"]);
  });

  it("makes a number of typed text only where that loses nothing", () => {
    const either = { anyOf: [{ type: "string" as const }, { type: "integer" as const }] };
    expect(["7", "007", "1.50", "12345678901234567890"].map((text) => valueOfText(text, either))).toEqual([
      7,
      "007",
      "1.50",
      "12345678901234567890",
    ]);
    expect([valueOfText("7", { type: "string" }), valueOfText("0.5", { type: "number" })]).toEqual(["7", 0.5]);
  });
});

describe("a run's charts", () => {
  const slice = fc.record({ start: fc.nat(1e6), length: fc.nat(1e5), rowsRead: fc.nat(1e6), retried: fc.boolean() });
  const runs = fc.array(slice, { minLength: 1 }).map((slices) =>
    slices.map(({ start, length, rowsRead, retried }): SplitReport => ({
      table: "t",
      done: true,
      slices: [
        {
          attempts: retried ? [start - 5, start] : [start],
          endedAt: start + length,
          rowsRead,
          rowsDirty: 0,
          bytesRead: 0,
        },
      ],
    })),
  );

  it("have rates that add up to the rows read, and bars that never overlap", () => {
    const holds = (splits: SplitReport[]) => {
      const { times, rows } = ratesOfSplits(splits);
      const area = rows
        .slice(0, -1)
        .reduce((sum, rate, index) => sum + (rate * (times[index + 1]! - times[index]!)) / 1000, 0);
      expect(area).toBeCloseTo(
        splits.reduce((sum, { slices }) => sum + slices[0]!.rowsRead, 0),
        0,
      );
      const freeFrom: number[] = [];
      for (const { lane, start, end } of barsOf(splits, 0)) {
        expect(start).toBeGreaterThanOrEqual(freeFrom[lane] ?? -Infinity);
        freeFrom[lane] = end;
      }
    };
    fc.assert(fc.property(runs, holds), { seed: 10 });
  });

  it("keep a steady rate through a new round and a long run, in bounded memory", () => {
    const live: Live = { isDriven: true, readings: [] };
    let now = 0;
    const watcher = liveWatcher(live, () => now);
    for (const rowsRead of [5000, 0]) {
      const progress = { splits: { total: 1, done: 0 }, rowsRead, bytesRead: 0, bytesEstimated: 0 };
      watcher.progress(progress);
      for (let tick = 0; tick < 20_000; tick++) {
        now += 100;
        progress.rowsRead += 10;
        progress.bytesRead += 50;
        watcher.progress(progress);
      }
    }
    const rates = ratesOfReadings(live.readings);
    expect(live.readings.length).toBeLessThanOrEqual(400);
    expect(new Set(rates.rows)).toEqual(new Set([100]));
    expect(secondsLeft(rates, 1500)).toBe(3);
  });
});
