import { execFileSync } from "node:child_process";
import { appendFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { PutObjectCommand } from "@aws-sdk/client-s3";
import { describe, expect, test } from "vitest";
import { collect } from "../files/harness.ts";
import { Cli } from "../support/cli.ts";
import { openSource } from "../support/open-ends.ts";
import { failureOf, succeeds } from "../support/run-job.ts";
import { createBucket, createDatabase, environmentBin, sharedData, tempFolder } from "../testbed/index.ts";

const data = sharedData("hudi");

/** A table that real Hudi wrote, in a folder of its own. */
function unpacked(name: string): string {
  const folder = tempFolder();
  execFileSync(join(environmentBin("arrow"), "python"), ["-m", "zipfile", "-e", join(data!, `${name}.zip`), folder]);
  return `${join(folder, name.slice("cow-".length))}/`;
}

const jobOf = (link: unknown, more = {}) => ({
  source: { link, format: "hudi", ...more },
  destination: { link: join(tempFolder(), "rows.jsonl") },
});

async function rowsOf(link: unknown, more = {}) {
  const job = jobOf(link, more);
  await succeeds(job);
  const lines = readFileSync(job.destination.link, "utf8").split("\n").filter(Boolean);
  return lines.map((line) => JSON.parse(line)).sort((a, b) => String(a.id ?? a.txn_id).localeCompare(b.id ?? b.txn_id));
}

const people = (rows) => rows.map(({ id, name, isActive }) => `${id} ${name} ${isActive}`);
const AFTER_UPSERT = ["1 Alice false", "2 Bob false", "3 Carol true", "4 Diana true"];
const BEFORE_UPSERT = ["1 Alice true", "2 Bob false", "3 Carol true"];
const UPSERT = ".hoodie/20240418173551906";

describe.skipIf(!data)("a Hudi table", () => {
  test("gives the newest version of each row, with its types and without Hudi's own columns", async () => {
    const rows = await rowsOf(unpacked("cow-v6_nonpartitioned"));
    expect(people(rows)).toEqual(AFTER_UPSERT);
    expect(Object.keys(rows[0]).slice(0, 3)).toEqual(["id", "name", "isActive"]);
    expect(Object.keys(rows[0])).toHaveLength(16);
    expect(rows[1]).toMatchObject({
      longField: 9876543210,
      decimalField: 67890.12345,
      dateField: "2023-04-02",
      arrayField: [
        { arr_struct_f1: "yellow", arr_struct_f2: 400 },
        { arr_struct_f1: "purple", arr_struct_f2: 500 },
      ],
      structField: { field1: "Bob", field2: 40, child_struct: { child_field1: 789.012, child_field2: false } },
    });
  });

  test("gives only what an overwrite left", async () => {
    expect(people(await rowsOf(unpacked("cow-v6_simplekeygen_nonhivestyle_overwritetable")))).toEqual([
      "4 Diana false",
    ]);
  });

  test("is read from S3, whole or by partition", async () => {
    const [folder, bucket] = [unpacked("cow-v8_complexkeygen_hivestyle"), await createBucket()];
    for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true }).filter((each) => each.isFile())) {
      const path = join(entry.parentPath, entry.name);
      await bucket.client.send(
        new PutObjectCommand({ Bucket: bucket.name, Key: `t/${relative(folder, path)}`, Body: readFileSync(path) }),
      );
    }
    const link = { url: `s3://${bucket.name}/t/`, endpoint: bucket.endpoint };
    const rows = await rowsOf(link);
    expect(people(rows)).toEqual(AFTER_UPSERT);
    expect(rows.map(({ byteField, shortField }) => [byteField, shortField])).toEqual([
      [10, 300],
      [20, 100],
      [10, 300],
      [30, 100],
    ]);
    expect(people(await rowsOf(link, { folders: ["byteField=10"] }))).toEqual(["1 Alice false", "3 Carol true"]);
  });

  test("follows updates, deletes, a partition's overwrite and clustering, through the command line", async () => {
    const [cli, database] = [new Cli(), await createDatabase("postgres")];
    const job = {
      source: { link: unpacked("cow-v9_txns_simple_nometa"), format: "hudi" },
      destination: { link: database.url, table: "t" },
    };
    expect((await cli.run(job)).report).toMatchObject({ status: "succeeded", rowsWritten: 12 });
    const [[ids, type, fee]] = await database.query(
      `SELECT string_agg(right(txn_id, 2), ' ' ORDER BY txn_id), max(txn_type) FILTER (WHERE txn_id = 'TXN-001'),
        max(fee_amount) FILTER (WHERE txn_id = 'TXN-007') FROM t`,
    );
    expect([ids, type, fee]).toEqual(["01 03 07 08 11 12 13 14 15 16 17 18", "reversal", "75.00"]);
    expect((await cli.json("verify", cli.jobFile(job))).status).toBe(0);
  });

  test("with no commit gives its columns and no rows", async () => {
    const job = { ...jobOf(unpacked("cow-v8_empty")), destination: { link: join(tempFolder(), "rows.csv") } };
    await succeeds(job);
    expect(readFileSync(job.destination.link, "utf8").trim()).toBe("id,name,isActive");
  });

  test.each([
    ["is still being written", [".commit"]],
    ["was rolled back", [".commit", ".commit.requested", ".inflight"]],
  ])("leaves out a commit that %s", async (_, missing) => {
    const folder = unpacked("cow-v6_nonpartitioned");
    for (const ending of missing) rmSync(folder + UPSERT + ending);
    expect(people(await rowsOf(folder))).toEqual(BEFORE_UPSERT);
  });

  test("keeps the files of commits that are archived", async () => {
    const folder = unpacked("cow-v8_complexkeygen_hivestyle");
    const timeline = join(folder, ".hoodie/timeline");
    for (const name of readdirSync(timeline)) if (name.startsWith("20250713010139392")) rmSync(join(timeline, name));
    expect(people(await rowsOf(folder))).toEqual(AFTER_UPSERT);
  });

  test("is planned as it was described, whatever is committed meanwhile, or else begun again", async () => {
    const folder = unpacked("cow-v6_nonpartitioned");
    const commit = readFileSync(`${folder}${UPSERT}.commit`);
    rmSync(`${folder}${UPSERT}.commit`);
    const { table } = await openSource(folder, { format: "hudi" });
    writeFileSync(`${folder}${UPSERT}.commit`, commit);
    const plan = async () => {
      const { source } = await openSource(folder, { format: "hudi" });
      return collect(source.splits(table, { splitBytes: 2 ** 30, stepBytes: 2 ** 20, single: false }, { held: false }));
    };
    const [file, ...others] = (await plan()).flatMap(({ data }) => data.detail.ranges);
    expect([file.path.slice(-25), others]).toEqual(["20240418173550988.parquet", []]);
    rmSync(`/${file.path}`);
    await expect(plan()).rejects.toMatchObject({ kind: "redo" });
  });

  test("that is merge-on-read is refused while it has logs, and read without them", async () => {
    const folder = unpacked("mor-v6_nonpartitioned");
    expect(await failureOf(jobOf(folder))).toContain("is a merge-on-read table with changes in logs");
    for (const name of readdirSync(folder)) if (name.includes(".log.")) rmSync(folder + name);
    expect(people(await rowsOf(folder))).toEqual([...BEFORE_UPSERT, "4 Diana true"]);
  });

  test.each([
    ["hoodie.table.version=10", "newer than this reader"],
    ["hoodie.bootstrap.base.path=/elsewhere", "was bootstrapped"],
    ["hoodie.datasource.write.drop.partition.columns=true", "leaves its partition columns out"],
  ])("with %s is refused", async (setting, message) => {
    const folder = unpacked("cow-v6_nonpartitioned");
    appendFileSync(`${folder}.hoodie/hoodie.properties`, `\n${setting}\n`);
    expect(await failureOf(jobOf(folder))).toContain(message);
  });

  test("with a commit that is cut short is refused", async () => {
    const folder = unpacked("cow-v9_txns_simple_nometa");
    const path = `${folder}.hoodie/timeline/20260307135709297_20260307135709818.replacecommit`;
    writeFileSync(path, readFileSync(path).subarray(0, -40));
    expect(await failureOf(jobOf(folder))).toContain("is damaged");
  });

  test.each([{}, { files: ["*.parquet"] }])(
    "is not read as plain Parquet files (%j), which would repeat rows",
    async (more) => {
      expect(await failureOf(jobOf(unpacked("cow-v6_nonpartitioned"), { format: "parquet", ...more }))).toContain(
        "set format: hudi",
      );
    },
  );
});
