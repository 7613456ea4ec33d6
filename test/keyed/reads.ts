import { describe, expect, test } from "vitest";
import { Rig } from "../engine/rig.ts";
import type { Place } from "../support/places.ts";
import { succeeds } from "../support/run-job.ts";
import { createDatabase } from "../testbed/index.ts";
import { csvSource, into, withDirty } from "./jobs.ts";

export function describeReads(name: string, createPlace: () => Promise<Place>) {
  const own = name.toLowerCase();

  describe(`reads of ${name}`, () => {
    test("lose no field or value that the first rows lack", async () => {
      const [place, to] = [await createPlace(), await createDatabase("postgres")];
      const rows = Array.from({ length: 6000 }, (_, id) => [String(id), String(id), null as string | null]);
      await place.put("t", { columns: ["id", "n", "late"], rows });
      const rig = new Rig();
      const ref = await rig.start({
        source: { link: place.link, ...place.source("t") },
        destination: { link: to.url },
      });
      const splits = await rig.nextSplits(ref);
      await succeeds({
        source: csvSource("id,n,late\n999,many,here\n"),
        destination: into(place, { key: "id", onConflict: "update" }),
      });
      await rig.moveAll(splits);
      const report = await rig.finish(ref);
      expect(report).toMatchObject({
        error: null,
        rowsWritten: 6000,
        notes: expect.arrayContaining([expect.stringContaining("further field late")]),
      });
      expect(await to.query("SELECT pg_typeof(id), n, late FROM t WHERE late IS NOT NULL")).toEqual([
        ["bigint", "many", "here"],
      ]);
    });

    test("keep a row that cannot be read from showing what the job masks", async () => {
      const [place, to] = [await createPlace(), await createDatabase("postgres")];
      await place.put("t", {
        columns: ["id", "card", "n"],
        rows: [
          ["1", "secret", "12345678"],
          ["2", "secret", "1"],
        ],
      });
      const source = into(place, { [own]: { key: ["id"], types: { n: "long" } } });
      const mapping = { fields: [{ from: "card", convert: [{ mask: { keepStart: 1, keepEnd: 0 } }] }] };
      const { dirty, rowsWritten } = await withDirty({ source, mapping, destination: { link: to.url } });
      expect([rowsWritten, dirty.length]).toEqual([1, 1]);
      expect(JSON.stringify(dirty)).toMatch(/a long has 8/);
      expect(JSON.stringify(dirty)).not.toMatch(/secret/);
    });
  });
}
