import { expect, it } from "vitest";
import { advance } from "../../lib/engine/advance.ts";
import { deadlines } from "../engine/rig.ts";
import { Cli } from "../support/cli.ts";
import { between, databaseWith, present } from "../support/databases.ts";
import {
  addItems,
  databaseWithItems,
  expectNoHolder,
  ITEM_COLUMNS,
  ITEM_COUNT,
  itemsIn,
  ITEMS,
  SPLIT_SIZE,
} from "../support/items.ts";
import { asNewUser } from "../support/users.ts";
import { tempFolder, type Database } from "../testbed/index.ts";
import { loaded, MATCH, Verifier } from "./support.ts";

function itemsJob(from: Database, to: Database, destination: object = {}, source: object = {}) {
  return { ...between(from, to, { table: "items", ...source }, destination), splitSize: SPLIT_SIZE };
}

it("gives one answer with tiny deadlines, steps that run twice, a stop and a resume", async () => {
  const [from, to] = [await databaseWithItems("mysql"), await databaseWithItems("postgres")];
  await to.query("UPDATE items SET note = 'other' WHERE id % 100 = 0");
  const job = new Verifier(itemsJob(from, to));
  job.deadline = deadlines.tiny;
  const ref = await job.begin();
  await job.moveFirst(ref);
  expect(await job.service.stop(ref.runId)).toMatchObject({ status: "stopped", resumable: true, splits: { done: 1 } });

  const resumed = await job.service.resume(ref.runId);
  for (let splits; (splits = await job.nextSplits(resumed)).length > 0;) {
    await Promise.all([job.moveAll(splits), job.moveAll(splits)]);
  }

  const { verification } = await job.service.status(ref.runId);
  expect(verification!.tables).toMatchObject([
    { sourceRows: ITEM_COUNT, destinationRows: ITEM_COUNT, changed: 3, missing: 0, extra: 0 },
  ]);
  expect(verification!.tables[0]!.differences.map(({ key }) => key!.id)).toEqual(["100", "200", "300"]);
  await expectNoHolder(to);
});

it("goes on matching hashes from where a deadline left it", async () => {
  const create = "CREATE TABLE t AS SELECT g AS id FROM generate_series(1, 500) g";
  const [from, to] = [await databaseWith("postgres", create), await databaseWith("postgres", create)];
  await to.query("DELETE FROM t WHERE id % 50 = 0");
  const job = new Verifier(between(from, to));
  job.deadline = deadlines.tiny;
  const ref = await job.begin();
  await job.stage(ref);

  await Promise.all([job.advance(ref), advance(job.engine, ref, deadlines.ample())]);

  expect((await job.finish(ref)).verification!.tables).toMatchObject([{ missing: 10, differences: { length: 10 } }]);
});

it("reads shards as one source", async () => {
  const from = await databaseWith(
    "mysql",
    "CREATE TABLE t_1 (n int); CREATE TABLE t_2 (n int); INSERT INTO t_1 VALUES (1); INSERT INTO t_2 VALUES (1)",
  );
  const to = await databaseWith("postgres");
  const job = await loaded({
    source: { link: from.url, shards: { tables: ["t_*"] } },
    destination: { link: to.url, table: "t", verify: true },
    mapping: { fields: [{ origin: "table", to: "shard" }] },
  });
  await from.query("INSERT INTO t_2 VALUES (2)");

  expect((await job.table()).differences).toEqual([{ kind: "missing", row: { n: "2", shard: "t_2" } }]);
});

it("is described by check", async () => {
  const job = new Verifier(
    itemsJob(await databaseWithItems("postgres"), await databaseWith("postgres"), { verify: true }),
  );
  const { guarantees } = await job.service.check({
    document: job.document,
    defaultName: "job",
    baseFolder: "/",
    variables: {},
  });
  expect(guarantees!.atomicity.at(-1)).toMatch(/unless the staged rows match/);
});

it("leaves the job's stopped run to be resumed", async () => {
  const [from, to] = [await databaseWithItems("mysql"), await databaseWith("postgres")];
  const job = new Verifier(itemsJob(from, to));
  const ref = await job.start(job.document);
  await job.moveFirst(ref);
  await job.service.stop(ref.runId);

  expect(await job.table()).toMatchObject({ missing: ITEM_COUNT });

  expect(await job.resume(ref)).toMatchObject({ status: "succeeded", rowsWritten: ITEM_COUNT });
});

it("reads all of a source with a cursor, and does not move it", async () => {
  const [from, to] = [await databaseWithItems("postgres"), await databaseWith("postgres")];
  const job = await loaded(itemsJob(from, to, {}, { cursor: "id" }));
  await from.query("INSERT INTO items VALUES (1000, 'new')");

  expect(await job.table()).toMatchObject({
    sourceRows: ITEM_COUNT + 1,
    differences: [{ kind: "missing", key: { id: "1000" } }],
  });

  await job.load();
  expect(await to.query("SELECT note FROM items WHERE id = 1000")).toEqual([["new"]]);
});

it.each(present("postgres", "mysql"))("needs only SELECT on %s, and runs none of the job's scripts", async (engine) => {
  const to = await asNewUser(
    engine,
    `CREATE TABLE items (${ITEM_COLUMNS}); INSERT INTO items VALUES (1, 'a'); GRANT SELECT ON items TO $user`,
  );
  const from = await databaseWith(
    "postgres",
    `CREATE TABLE items (${ITEM_COLUMNS}); INSERT INTO items VALUES (1, 'a')`,
  );
  expect(await new Verifier(itemsJob(from, to, { clear: "all", before: "DELETE FROM items" })).table()).toMatchObject(
    MATCH,
  );
});

it.each(present("postgres", "mysql"))("publishes nothing into %s when the staged rows differ", async (engine) => {
  const [from, to] = [await databaseWithItems("postgres"), await databaseWithItems(engine)];
  const job = new Verifier(itemsJob(from, to, { clear: "all", verify: true }));
  await to.query("DELETE FROM items WHERE id > 1");
  const ref = await job.start(job.document);
  await job.stage(ref);
  const staging = (await to.tables()).find((name) => /^_ferryline.*_0$/.test(name));
  await to.query(`UPDATE ${staging} SET note = 'spoilt' WHERE id = 7`);

  const report = await job.finish(ref);

  expect(report).toMatchObject({
    status: "failed",
    error: "items differs from its source: 1 changed. Nothing was published.",
  });
  expect(report.verification!.tables[0]!.differences).toMatchObject([{ key: { id: "7" } }]);
  expect(await itemsIn(to)).toEqual(ITEMS.slice(0, 1));
  expect(await to.tables()).toEqual(["items"]);
});

it.each([SPLIT_SIZE, "256MB"])(
  "compares staged rows under the load's snapshot, with splits of %s",
  async (splitSize) => {
    const [from, to] = [await databaseWithItems("postgres"), await databaseWith("postgres")];
    const job = new Verifier({ ...itemsJob(from, to, { verify: true }), splitSize });
    const ref = await job.start(job.document);
    await job.stage(ref);
    await from.query("DELETE FROM items WHERE id < 50");

    expect(await job.finish(ref)).toMatchObject({
      error: null,
      rowsWritten: ITEM_COUNT,
      verification: { tables: [{ ...MATCH, sourceRows: ITEM_COUNT }] },
    });
    await expectNoHolder(from);
  },
);

it("refuses to promise a check before publishing where none can be made", async () => {
  const source = { link: "postgres://localhost/a", table: "t" };
  for (const destination of [{ link: `${tempFolder()}/` }, { link: "postgres://localhost/b", staging: false }]) {
    const job = new Verifier({ source, destination: { ...destination, verify: true } });
    await expect(job.load()).rejects.toThrow(/destination.verify cannot be kept.*run ferryline verify/);
  }
});

it("ends the command with 0 on a match, 1 on a difference and 2 on a mistake", async () => {
  const [from, to, cli] = [await databaseWith("postgres"), await databaseWith("postgres"), new Cli()];
  await addItems(from);
  const copied = await cli.json("copy", from.url, to.url, "--verify");
  expect(copied.report).toMatchObject({ rowsWritten: ITEM_COUNT, verification: { matches: true } });
  expect(copied.status).toBe(0);

  await to.query("UPDATE items SET note = NULL WHERE id = 5");
  const file = cli.jobFile({ ...itemsJob(from, to, {}, { where: "id < ${most}" }), variables: { most: 2 } });
  const { status, stdout } = await cli.start("verify", file, "--var", "most=9").result;
  expect(stdout).toMatch(
    /items differs: 1 changed .*\n +changed +id=5\n +note: "item 5 x+" in the source, NULL in the destination/,
  );
  expect(status).toBe(1);
  expect((await cli.json("verify", file, "--ignore", "nonesuch")).status).toBe(2);
});
