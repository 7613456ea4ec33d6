import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Cli } from "../support/cli.ts";
import { createDatabase } from "../testbed/index.ts";

function stored({ home }: Cli): string {
  const files = readdirSync(home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  return files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "utf8")).join();
}

test.each([{ fields: [{ from: "email", convert: ["mask"] }] }, { exclude: ["email"] }])(
  "a private key is not stored as the bounds of splits: %j",
  async (mapping) => {
    const [from, cli] = [await createDatabase("mysql"), new Cli()];
    const rows = Array.from({ length: 300 }, (_, n) => `('secret${n}', ${n})`);
    await from.query(
      `CREATE TABLE t (email varchar(20) PRIMARY KEY, n int); INSERT INTO t VALUES ${rows}; ANALYZE TABLE t`,
    );
    const job = (source = {}) => ({
      source: { link: from.url, table: "t", ...source },
      destination: { link: "./out/" },
      mapping,
      splitSize: "1KB",
    });
    expect((await cli.run(job())).report).toMatchObject({ status: "succeeded", rowsWritten: 300 });
    expect(stored(cli)).not.toMatch(/secret\d/);
    expect((await cli.run(job({ splitBy: "email" }))).status).toBe(2);
  },
);

test.each([{ from: "ssn", to: "n", convert: ["trim"] }, { sql: "ssn::int AS n" }])(
  "a masked value does not show when another field fails on it: %j",
  async (field) => {
    const [database, cli] = [await createDatabase("postgres"), new Cli()];
    await database.query("CREATE TABLE people AS SELECT 'ABC-PRIVATE' ssn; CREATE TABLE t (ssn text, n int)");
    const { status, stdout, stderr } = await cli.run({
      source: { link: database.url, table: "people" },
      destination: { link: database.url, table: "t" },
      mapping: { fields: [{ from: "ssn", convert: ["mask"] }, field] },
    });
    const checked = await cli.json("check", "job.json");
    expect([status, checked.status]).toEqual([1, 1]);
    expect(stdout + stderr + checked.stdout + stored(cli)).not.toContain("PRIVATE");
  },
);

test("the first row of a file that lacks its header is not quoted", async () => {
  const cli = new Cli();
  cli.write("in/a.csv", "id,card\n1,x\n");
  cli.write("in/b.csv", "2,PRIVATE\n");
  const { report } = await cli.run({ source: { link: "./in/", format: "csv" }, destination: { link: "./out/" } });
  expect(report.error).toMatch(/b\.csv.*looks like a row/);
  expect(stored(cli)).not.toContain("PRIVATE");
});

test("the sample's scan sees rows that an expression rejects", async () => {
  const cli = new Cli();
  const { report } = await cli.run({
    source: { link: cli.write("t.csv", "mail,n\nbob@example.com,x\n") },
    destination: { link: "./out.csv" },
    mapping: { fields: [{ from: "n", convert: [{ expression: "value * 2" }] }] },
    sensitive: {},
    dirty: { limit: 5 },
  });
  expect(report.error).toMatch(/column mail .* sensitive/);
});

test("a load whose rows are all dirty clears no part of a table", async () => {
  const [database, cli] = [await createDatabase("postgres"), new Cli()];
  await database.query("CREATE TABLE t AS SELECT generate_series(1, 2) n");
  const source = { link: cli.write("t.csv", "n\nx\n") };
  const { status } = await cli.run({
    source,
    destination: { link: database.url, clear: { where: "n > 1" } },
    dirty: { limit: 5 },
  });
  expect([status, (await cli.json("check", "job.json")).status]).toEqual([1, 1]);
  expect(await database.query("SELECT count(*) FROM t")).toEqual([["2"]]);
});

test("a corrected copy loads its other values as the job would have", async () => {
  const [database, cli] = [await createDatabase("postgres"), new Cli()];
  await database.query(
    `CREATE TABLE s AS SELECT 'x' n, timestamptz '2024-06-01 12:00+00' a, timestamp '2024-06-01 12:00' b, true c;
     CREATE TABLE t (n int, a timestamp, b timestamptz, c int)`,
  );
  await cli.run({
    timeZone: "Europe/Berlin",
    source: { link: database.url, table: "s" },
    destination: { link: database.url, table: "t" },
    dirty: { limit: 1, link: "./rejected/" },
  });
  const folder = join(cli.folder, "rejected");
  const copy = readdirSync(folder, { recursive: true })
    .map(String)
    .find((name) => name.endsWith("t.csv"))!;
  await cli.json(
    "copy",
    cli.write("t.csv", readFileSync(join(folder, copy), "utf8").replace("x,", "1,")),
    database.url,
  );
  expect(await database.query("TABLE t")).toEqual([["1", "2024-06-01 12:00:00", "2024-06-01 10:00:00+00", "1"]]);
});
