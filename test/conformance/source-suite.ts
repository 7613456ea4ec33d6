import { describe, expect, test } from "vitest";
import { NoRecordsError } from "../../lib/contracts/errors.ts";
import { collect, throughJson } from "../files/harness.ts";
import { numberedRows, sorted } from "../support/databases.ts";
import { noRejects, openSource, readAll, readPieces } from "../support/open-ends.ts";
import type { Content, Place } from "../support/places.ts";
import { awkwardFor } from "./awkward.ts";
import { arranged } from "./content.ts";

const columns = ["id", "s"];
const rows = numberedRows(600, 200);
const sizing = { splitBytes: 40_000, stepBytes: 10_000, single: false };

export function describeSource(places: [string, () => Promise<Place>][]) {
  describe.each(places)("a source on %s", (_, createPlace) => {
    async function sourceWith(content: Content, name = "t", given?: Place) {
      const place = given ?? (await createPlace());
      await place.put(name, content);
      const { source, table } = await openSource(place.link, place.source(name));
      const names = table.columns.map((column) => column.name);
      const tidy = (read: Content["rows"]) => arranged(place, { columns: names, rows: read }, content.columns);
      return { place, source, table, tidy };
    }

    test("gives the columns, one split and no rows for empty input", async () => {
      const place = await createPlace();
      const opened = await sourceWith({ columns, rows: [] }, "t", place).catch((error: unknown) => {
        // With no row to show its columns, it may say that there is none.
        if (!place.schemaless || !(error instanceof NoRecordsError)) throw error;
      });
      if (!opened) return;
      expect(opened.tidy([]).columns).toEqual(columns);
      expect(await readAll(opened.source, opened.table)).toEqual({ rows: [], splits: 1 });
    });

    test("keeps awkward names and values", async () => {
      const place = await createPlace();
      const { name, content } = awkwardFor(place);
      const { source, table, tidy } = await sourceWith(content, name, place);
      expect(tidy((await readAll(source, table)).rows)).toEqual({ ...content, rows: sorted(content.rows) });
    });

    test("gives each row once at every split size", async () => {
      const { source, table, tidy } = await sourceWith({ columns, rows });
      const counts = [];
      for (const splitBytes of [2 ** 30, 100_000, 33_333, 9000]) {
        const read = await readAll(source, table, splitBytes);
        expect(tidy(read.rows).rows).toEqual(sorted(rows));
        counts.push(read.splits);
      }
      expect(counts[0]).toBe(1);
      expect(counts.at(-1)).toBeGreaterThan(8);
    });

    test("makes one split when it is told to", async () => {
      const { source, table, tidy } = await sourceWith({ columns, rows });
      const splits = await collect(source.splits(table, { ...sizing, single: true }, { held: false }));
      expect(splits).toHaveLength(1);
      const pieces = await readPieces(source, table, splits[0]!.data);
      expect(tidy(pieces.flatMap((piece) => piece.rows)).rows).toEqual(sorted(rows));
    });

    test("goes on with a plan from every place where it may stop", async () => {
      const { source, table, tidy } = await sourceWith({ columns, rows });
      const plan = await collect(source.splits(table, sizing, { held: false }));
      expect(plan.at(-1)!.next).toBeUndefined();
      const stops = [...plan.entries()].filter(([, { next }]) => next !== undefined);
      expect(stops.length).toBeGreaterThan(1);
      for (const [index, { next }] of stops) {
        const rest = await collect(source.splits(table, sizing, { held: false, from: throughJson(next) }));
        const read = [];
        for (const { data } of [...plan.slice(0, index + 1), ...rest])
          read.push(...(await readPieces(source, table, data)));
        expect(tidy(read.flatMap((piece) => piece.rows)).rows).toEqual(sorted(rows));
      }
    });

    test("goes on with a split from every place where it may stop", async () => {
      const { source, table } = await sourceWith({ columns, rows: numberedRows(1200, 1000) });
      const steps = { splitBytes: 2 ** 20, stepBytes: 2 ** 18, single: false };
      let stops = 0;
      for (const { data: split } of await collect(source.splits(table, steps, { held: false }))) {
        const pieces = await readPieces(source, table, split);
        expect(pieces.at(-1)?.next).toBeUndefined();
        for (const [index, { next }] of pieces.entries()) {
          if (next === undefined) continue;
          stops++;
          const rest = await readPieces(source, table, split, { from: throughJson(next) });
          expect(rest.flatMap((piece) => piece.rows)).toEqual(pieces.slice(index + 1).flatMap((piece) => piece.rows));
        }
      }
      expect(stops).toBeGreaterThan(1);
    });

    test("throws, and asks for another try, rather than end early", async () => {
      // More than the sockets between here and a server can hold.
      const content = { columns, rows: numberedRows(400, 60_000) };
      const { place, source, table } = await sourceWith(content);
      const [split] = await collect(source.splits(table, { ...sizing, single: true }, { held: false }));
      // A store may go on giving the version that a read began with, so what is pinned is cut before it.
      let cut = table.pinned && place.cutShort("t");
      await cut;
      const reading = async () => {
        for await (const { data } of source.read(table, split!.data, { reject: noRejects })) {
          if (data.rowCount > 0) await (cut ||= place.cutShort("t"));
        }
      };
      await expect(reading()).rejects.toMatchObject({ kind: table.pinned ? "redo" : "transient" });
    });

    test("names what is missing", async () => {
      const place = await createPlace();
      await expect(openSource(place.link, place.source("absent"))).rejects.toThrow(/absent/);
    });
  });
}
