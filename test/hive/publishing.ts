import { describe, expect, test } from "vitest";
import { prepareLoad } from "../conformance/staging.ts";
import { Proxy } from "../faults/proxy.ts";
import { numberedRows, sorted } from "../support/databases.ts";
import { hiveDatabase } from "./support.ts";

const rows = numberedRows(20);
const OLD = ["0", "old"];
const isInsert = (request: string) => request.includes("INSERT INTO");

async function begin() {
  const hive = await hiveDatabase();
  await hive.sql("CREATE TABLE t (id int, s string) STORED AS PARQUET", "INSERT INTO t VALUES (0, 'old')");
  const proxy = await Proxy.before(hive.url);
  // With a password, the session that is stored is masked.
  const place = {
    link: { url: proxy.url, password: "any" },
    destination: (table: string) => ({ table, stage: hive.stage }),
  };
  const load = await prepareLoad(place, "t", ["id", "s"]);
  const receipts = [await load.write(0, rows)];
  const publish = () => load.publish(receipts);
  const expectOnce = async () => expect(await hive.rows("t")).toEqual(sorted([OLD, ...rows]));
  return { hive, proxy, load, publish, expectOnce };
}

export function describePublishing() {
  describe("an append", () => {
    test("is not doubled by an INSERT that arrives after another call has published", async () => {
      const { proxy, publish, expectOnce } = await begin();
      const trap = proxy.trap("before", isInsert);
      const late = publish();
      const held = await trap;
      await publish();
      held.release();
      await late;
      await expectOnce();
    });

    test("is not sent again when it ran and its sender never heard", async () => {
      const { hive, proxy, publish, expectOnce } = await begin();
      const trap = proxy.trap("after", isInsert);
      const first = publish();
      const held = await trap;
      await expect.poll(() => hive.rows("t"), { timeout: 60_000, interval: 500 }).toHaveLength(21);
      held.cut();
      await expect(first).rejects.toMatchObject({ kind: "transient" });
      await publish();
      await expectOnce();
    });

    test("goes on when its sender has gone, and cannot then be withdrawn", async () => {
      const { hive, proxy, load, publish, expectOnce } = await begin();
      const trap = proxy.trap("after", (request) => request.includes("CloseSession"));
      const first = publish().catch(() => "cut");
      await trap;
      proxy.cutAll();
      expect(await first).toBe("cut");
      expect(await load.withdraw(1)).toBe(false);
      await expect.poll(() => hive.rows("t"), { timeout: 60_000, interval: 500 }).toHaveLength(21);
      await publish();
      await expectOnce();
    });

    test("that was cut off is left to the user when the table has changed in another way", async () => {
      const { hive, proxy, publish, expectOnce } = await begin();
      const trap = proxy.trap("before", isInsert);
      const first = publish();
      (await trap).cut();
      await expect(first).rejects.toMatchObject({ kind: "transient" });
      await hive.sql("INSERT INTO t VALUES (1, 'part')");
      await expect(publish()).rejects.toThrow(/gained 1 rows where 20 were sent/);
      await hive.sql("INSERT OVERWRITE t VALUES (0, 'old')");
      await publish();
      await expectOnce();
    });
  });
}
