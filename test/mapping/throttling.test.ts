import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import type { Bucket } from "../../lib/connectors/s3/bucket.ts";
import { uploadParts } from "../../lib/connectors/s3/parts.ts";
import { S3Store } from "../../lib/connectors/s3/store.ts";
import { FerrylineError, type ErrorKind } from "../../lib/contracts/errors.ts";
import { intercepted, type Interceptor } from "../engine/intercept.ts";
import { Rig } from "../engine/rig.ts";
import { Cli } from "../support/cli.ts";
import { between, databaseWith, insertRows, numberedRows, rowsIn } from "../support/databases.ts";
import { succeeds } from "../support/run-job.ts";
import { createBucket, type Engine } from "../testbed/index.ts";

const MB = 1024 * 1024;

async function numbered(engine: Engine, rows: number, width = 0) {
  const database = await databaseWith(engine, "CREATE TABLE t (id int PRIMARY KEY, s text)");
  await insertRows(database, "t", numberedRows(rows, width));
  await database.query(engine === "postgres" ? "ANALYZE t" : "ANALYZE TABLE t");
  return database;
}

test.each([
  [1, { rowsPerSecond: 2000 }],
  [6, { rowsPerSecond: 2000 }],
  [6, { megabytesPerSecond: 0.2 }],
])("with a concurrency of %i, %j holds for the whole job", async (concurrency, throttle) => {
  const [from, to] = [await numbered("postgres", 4000, 105), await databaseWith("postgres")];
  const start = performance.now();

  const report = await succeeds({ ...between(from, to), concurrency, throttle, splitSize: "64KB" });

  expect(performance.now() - start).toBeGreaterThan(1990);
  expect(report.rowsWritten).toBe(4000);
  expect(report.splits.total).toBeGreaterThan(6);
});

test.each(["postgres", "mysql", "a file"] as const)(
  "at 2 rows a second from %s, a worker commits before its hard deadline",
  async (kind) => {
    const source =
      kind === "a file"
        ? { link: new Cli().write("t.csv", `id,s\n${numberedRows(400).join("\n")}\n`) }
        : { link: (await numbered(kind, 400)).url, table: "t" };
    const to = await databaseWith("postgres");
    const rig = new Rig();
    const ref = await rig.start({
      source,
      destination: { link: to.url },
      throttle: { rowsPerSecond: 2 },
      concurrency: 64,
    });
    rig.deadline = () => ({ soft: Date.now() + 7000, hard: Date.now() + 10_000 });
    const [split] = await rig.nextSplits(ref);
    rig.deadline = () => ({ soft: Date.now() + 1000, hard: Date.now() + 10_000 });

    await rig.move(split!);

    const { rowsRead } = await rig.service.status(ref.runId);
    expect(rowsRead).toBeGreaterThan(0);
    expect(rowsRead).toBeLessThan(20);
  },
);

test("a throttled worker does not let its source run far ahead", async () => {
  const from = await databaseWith("postgres");
  await from.query(`CREATE TABLE t AS SELECT n, repeat('x', 1000) AS s FROM generate_series(1, 60000) AS n`);
  const rig = new Rig();
  const to = await databaseWith("postgres");
  const ref = await rig.start({ ...between(from, to, { query: "SELECT * FROM t" }), throttle: { rowsPerSecond: 10 } });
  const moving = rig.move((await rig.nextSplits(ref))[0]!);

  const sent = async () =>
    Number(
      (
        await from.query("SELECT max(bytes_processed) FROM pg_stat_progress_copy WHERE datname = current_database()")
      )[0]![0],
    );
  await expect.poll(sent, { timeout: 20_000 }).toBeGreaterThan(0);
  await sleep(1500);

  // Of 60 MB. Most of it lies in the kernel's socket buffers, and a finished COPY would show nothing.
  expect(await sent()).toSatisfy((bytes: number) => bytes > 0 && bytes < 20 * MB);
  await rig.service.stop(ref.runId);
  await moving;
});

describe("bufferSize", () => {
  test.each([
    [undefined, 5],
    [24 * MB, 3],
    [1, 1],
  ])("of %s keeps %i parts of an upload in memory", async (bufferBytes, parts) => {
    const buffers = new Set<unknown>();
    const send = async ({ input }: { input: { Body: Buffer; ChecksumCRC32: string } }) => {
      buffers.add(input.Body.buffer);
      return sleep(5, { ETag: "tag", ChecksumCRC32: input.ChecksumCRC32 });
    };
    const data = (async function* () {
      for (let chunk = 0; chunk < 64; chunk++) yield Buffer.alloc(MB);
    })();

    const { size } = await uploadParts({ send } as unknown as Bucket, { Key: "k", UploadId: "u" }, data, {
      bufferBytes,
    });

    expect([size, buffers.size]).toEqual([64 * MB, parts]);
  });

  test("reaches S3 from the job", async () => {
    const { name, endpoint } = await createBucket();
    const stage = vi.spyOn(S3Store.prototype, "stage");
    onTestFinished(() => stage.mockRestore());
    const destination = { link: { url: `s3://${name}`, endpoint }, path: "t.csv", format: "csv" };

    await succeeds({
      source: { link: new Cli().write("t.csv", "id\n1\n") },
      destination,
      throttle: { bufferSize: "9MB" },
    });

    expect(stage.mock.calls.map((call) => call[2]?.bufferBytes)).toEqual([9 * MB]);
  });
});

describe("retries.job", () => {
  async function runFailingThirdLoad(kind: ErrorKind, job: number) {
    const [from, to] = [await numbered("postgres", 2000, 100), await databaseWith("mysql")];
    const rig = new Rig();
    const ref = await rig.start({ ...between(from, to), splitSize: "64KB", retries: { split: 0, job } });
    let loads = 0;
    const failing: Interceptor = ({ text }, proceed) =>
      text.startsWith("load") && ++loads === 3 ? Promise.reject(new FerrylineError(kind, "It broke.")) : proceed();
    return {
      report: await intercepted(failing, () => rig.finish(ref)),
      moves: rig.moves.map(({ split }) => split),
      to,
    };
  }

  test("goes on from the receipts after a transient error, and says so", async () => {
    const { report, moves, to } = await runFailingThirdLoad("transient", 1);

    expect(report).toMatchObject({ status: "succeeded", rowsRead: 2000 });
    expect(report.notes).toContain("The job was tried again (retry 1): It broke.");
    expect(moves.slice(0, 5)).toEqual([0, 1, 2, 2, 3]);
    expect(await rowsIn(to)).toHaveLength(2000);
  });

  test.each([
    ["transient", 0],
    ["refused", 1],
  ] as const)("does not follow a %s error when it is %i", async (kind, job) => {
    const { report, moves } = await runFailingThirdLoad(kind, job);

    expect(report).toMatchObject({ status: "failed", error: "It broke." });
    expect(moves).toEqual([0, 1, 2]);
  });
});
