import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { Framer, Replies } from "../../lib/connectors/redis/resp.ts";
import { Scanner, WHOLE } from "../../lib/connectors/redis/scan.ts";
import { Session } from "../../lib/connectors/redis/session.ts";
import { collect } from "../files/harness.ts";
import { openSource, readAll, readPieces } from "../support/open-ends.ts";
import { redisDatabase, redisServer } from "./place.ts";

const keysFrom = (prefix: string, count: number) => Array.from({ length: count }, (_, index) => `${prefix}:${index}`);

test("a key that SCAN repeats, because the table shrank, counts once", async () => {
  const { client, url } = await redisDatabase();
  const session = new Session({
    url: url.replace(/:\w+@/, ""),
    tls: "off",
    credentials: { password: (await redisServer()).password },
  });
  onTestFinished(() => session.close());
  const scanner = new Scanner(session, await session.connection(), "t:");
  const [kept, others] = [keysFrom("t", 64), keysFrom("other", 20_000)];
  const all = session.all.bind(session);
  let given: string[] = [];
  session.all = async (...request) => {
    const replies = await all(...request);
    given.push(...(replies[0] as string[][])[1]!);
    return replies;
  };

  // Whether any key is repeated depends on where the scan stands.
  for (let stopAt = 5; given.length <= kept.length; stopAt++) {
    expect(stopAt).toBeLessThan(60);
    await client.mset([...kept, ...others].flatMap((key) => [key, ""]));
    given = [];
    const read: string[] = [];
    let hasShrunk = false;
    for await (const { keys } of scanner.stripe({ ...WHOLE, count: 20 })) {
      if (read.push(...keys) < stopAt || hasShrunk) continue;
      hasShrunk = true;
      await client.del(others);
      await expect
        .poll(async () => String(await client.call("DEBUG", "HTSTATS", client.options.db!)), { timeout: 30_000 })
        .not.toMatch(/table size: \d{4}/);
    }
    expect(read.sort()).toEqual(kept.toSorted());
  }
});

test("stripes give each key once while the table grows and shrinks between them", async () => {
  const { client, url } = await redisDatabase();
  const [kept, others] = [keysFrom("t", 3000), keysFrom("other", 30_000)];
  await client.mset(kept.flatMap((key) => [key, "v"]));
  const { source, table } = await openSource({ url }, { table: "t" });
  const splits = await collect(
    source.splits(table, { splitBytes: 10_000, stepBytes: 2000, single: false }, { held: false }),
  );
  expect(splits.length).toBeGreaterThan(8);
  const read = [];
  for (const [index, { data }] of splits.entries()) {
    if (index % 4 === 1) await client.mset(others.flatMap((key) => [key, ""]));
    if (index % 4 === 3) await client.del(others);
    for (const { rows } of await readPieces(source, table, data)) read.push(...rows.map(([key]) => `t:${key}`));
  }
  expect(read.sort()).toEqual(kept.toSorted());

  const elsewhere = {
    ...table,
    detail: { ...table.detail!, scope: { ...table.detail.scope, runId: "an earlier start" } },
  };
  await expect(readAll(source, elsewhere, 10_000)).rejects.toMatchObject({
    kind: "redo",
    message: expect.stringMatching(/restarted/),
  });
  await client.del([...others, ...kept.slice(10)]);
  await expect(readPieces(source, table, splits[0]!.data)).rejects.toMatchObject({ kind: "redo" });
});

test("replies are framed wherever the stream is cut", () => {
  const { reply } = fc.letrec<{ reply: string }>((tie) => ({
    reply: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("+OK\r\n", "-ERR a-b 12\r\n", ":-5\r\n", ":12\r\n", "$-1\r\n", "*-1\r\n"),
      fc
        .string({ unit: fc.constantFrom("\r", "\n", "$", "*", "-", "1") })
        .map((text) => `$${text.length}\r\n${text}\r\n`),
      fc.array(tie("reply"), { maxLength: 3 }).map((items) => `*${items.length}\r\n${items.join("")}`),
    ),
  }));
  const isFramed = (replies: string[], step: number) => {
    const [bytes, framer] = [Buffer.from(`${replies.join("")}+next\r\n`), new Framer()];
    framer.wanted = replies.length;
    let [at, end] = [-step, -1];
    while (end < 0 && at < bytes.length) end = framer.scan(bytes.subarray((at += step), at + step), 0);
    expect(at + end).toBe(replies.join("").length);
    expect(new Replies(bytes).all()).toHaveLength(replies.length + 1);
  };
  fc.assert(fc.property(fc.array(reply, { minLength: 1 }), fc.integer({ min: 1, max: 20 }), isFramed), { seed: 1 });
});
