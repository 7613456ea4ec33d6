import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { numberedRows, sorted } from "../support/databases.ts";
import type { Place } from "../support/places.ts";
import { awkwardFor } from "./awkward.ts";
import { expectContent } from "./content.ts";
import { prepareLoad } from "./staging.ts";

const columns = ["id", "s"];
const rows = numberedRows(40);
const whole = { columns, rows: sorted(rows) };

export function describeDestination(places: [string, () => Promise<Place>][]) {
  describe.each(places)("a destination on %s", (_, createPlace) => {
    async function begin(hard?: number) {
      const place = await createPlace();
      return { place, load: await prepareLoad(place, "t", columns, hard) };
    }

    test.each([
      ["empty input", () => ({ name: "t", content: { columns, rows: [] } })],
      ["awkward names and values", awkwardFor],
    ])("publishes %s", async (_, inputFor) => {
      const place = await createPlace();
      const { name, content } = inputFor(place);
      const load = await prepareLoad(place, name, content.columns);
      const receipt = await load.write(0, content.rows);
      expect(receipt.rowsWritten).toBe(content.rows.length);
      await load.settle([receipt]);
      await load.publish([receipt]);
      await expectContent(place, name, content);
    });

    test("keeps nothing of a slice whose source failed midway, and passes that failure on", async () => {
      const { place, load } = await begin();
      const failure = new Error("The source broke.");
      await expect(load.write(0, rows, () => Promise.reject(failure))).rejects.toBe(failure);
      const receipts = [await load.write(0, rows)];
      await load.settle(receipts);
      await load.publish(receipts);
      await load.discard();
      await expectContent(place, "t", whole);
      expect(await place.leftovers()).toEqual([]);
    });

    test("publishes a slice once when it was written twice, and another twice at once", async () => {
      const { place, load } = await begin();
      const [first, second] = [rows.slice(0, 15), rows.slice(15)];
      const early = await load.write(0, first);
      await load.prepare();
      const late = await load.write(0, first);
      const rivals = await Promise.all([0, 1].map(() => load.write(1, second, () => sleep(50))));
      expect([early, late, ...rivals].map(({ rowsWritten }) => rowsWritten)).toEqual([15, 15, 25, 25]);
      await load.settle([early, rivals[1]!]);
      await load.publish([early, rivals[1]!]);
      await load.discard();
      await expectContent(place, "t", whole);
      expect(await place.leftovers()).toEqual([]);
    });

    test("publishes each row once when a slice's attempts end at different places, in different orders", async () => {
      const { place, load } = await begin();
      const short = await load.write(0, rows.slice(0, 15), undefined, { end: 15 });
      await load.write(0, rows.toReversed());
      const rest = await load.write(0, rows.slice(15), undefined, { sequence: 1 });
      await load.settle([short, rest]);
      await load.publish([short, rest]);
      await load.discard();
      await expectContent(place, "t", whole);
      expect(await place.leftovers()).toEqual([]);
    });

    describe.each([
      ["no hard deadline", Infinity],
      ["a hard deadline", Date.now() + 3_600_000],
    ])("with %s", (_, hard) => {
      test("shows nothing before publishing, and each row once however often that runs", async () => {
        const { place, load } = await begin(hard);
        const receipts = [await load.write(0, rows.slice(0, 15)), await load.write(1, rows.slice(15))];
        await load.settle(receipts);
        await load.settle(receipts);
        if (!load.direct) expect(await place.get("t")).toBeUndefined();
        await Promise.all([load.publish(receipts), load.publish(receipts)]);
        await load.publish(receipts);
        expect(await load.withdraw(1)).toBe(false);
        await load.discard();
        await expectContent(place, "t", whole);
        expect(await place.leftovers()).toEqual([]);
      });

      test("adds to what was there once, however often publishing runs", async () => {
        const place = await createPlace();
        const old = { columns, rows: sorted(rows.slice(0, 15)) };
        await place.put("t", old);
        const load = await prepareLoad(place, "t", columns, hard);
        const receipts = [await load.write(0, rows.slice(15))];
        await load.settle(receipts);
        if (!load.direct) await expectContent(place, "t", old);
        await Promise.all([load.publish(receipts), load.publish(receipts)]);
        await load.publish(receipts);
        await expectContent(place, "t", whole);
      });

      test("after a withdrawal, lets only a later slot publish, unless it said that it was too late", async () => {
        const { place, load } = await begin(hard);
        const receipts = [await load.write(0, rows)];
        await load.settle(receipts);
        if (await load.withdraw(1)) {
          await expect(load.publish(receipts, 1)).rejects.toThrow();
          if (!load.direct) expect(await place.get("t")).toBeUndefined();
        }
        await load.publish(receipts, 2);
        await expectContent(place, "t", whole);
      });
    });

    test("leaves nothing after a discard, even when a write comes late", async () => {
      const { place, load } = await begin();
      await load.write(0, rows);
      await load.discard();
      expect(await place.leftovers()).toEqual([]);

      // A late write may fail or stage something; the engine discards again after it either way.
      await Promise.allSettled([load.write(1, rows)]);
      if (!load.direct) expect(await place.get("t")).toBeUndefined();
      await load.discard();
      expect(await place.leftovers()).toEqual([]);
    });
  });
}
