import { PutObjectCommand } from "@aws-sdk/client-s3";
import { describe, expect, it } from "vitest";
import { localEngine } from "../../cli/local/engine.ts";
import { processRunner } from "../../cli/local/process-runner.ts";
import { FerrylineError } from "../../lib/contracts/errors.ts";
import { patternFor } from "../../lib/job/literal.ts";
import { allItems } from "../../lib/service/pages.ts";
import type { Host } from "../../lib/service/run-service.ts";
import { serviceOf } from "../../lib/service/service.ts";
import { Cli } from "../support/cli.ts";
import { runJob, succeeds } from "../support/run-job.ts";
import { createBucket, createDatabase, tempFolder, type Database } from "../testbed/index.ts";

function operationsFor(password = "", home = tempFolder(), more: Partial<Host> = {}) {
  const keyring = { environment: { PASSWORD: password }, typed: new Map<string, string>() };
  return serviceOf({ engine: localEngine(home, keyring), keyring, runner: processRunner, ...more });
}

const linkTo = ({ urlWithoutPassword: url }: Database) => ({ url, password: "${env:PASSWORD}" });
const request = (document: object) => ({ document, defaultName: "job", baseFolder: tempFolder(), variables: {} });

describe("browsing a link", () => {
  it("names tables so that a job can read each", async () => {
    const database = await createDatabase("postgres");
    const [operations, link] = [operationsFor(database.password), linkTo(database)];
    await database.query('CREATE TABLE "a.b" (one int); CREATE TABLE plain (two int); CREATE TABLE _ferryline_x ()');
    expect(await operations.linkTables({ document: link })).toEqual({ items: ["a.b", "plain"] });

    await database.query('CREATE SCHEMA "x.y"; CREATE TABLE "x.y"."q""t" (three int)');
    await operations.saveLink({ name: "shop", document: link });
    const names = await allItems((page) => operations.linkTables({ ...page, name: "shop", limit: 2 }));
    const columns = [];
    for (const table of names) {
      const preview = await operations.fields(request({ source: { link, table }, destination: { link: "./out/" } }));
      columns.push(preview.columns[0]!.name);
    }
    expect(columns).toEqual(["three", "one", "two"]);
    expect((await operations.linkTables({ name: "shop", search: "PLA" })).items).toEqual(["public.plain"]);
    await expect(operations.linkTables({ name: "other" })).rejects.toThrow("There is no saved link other");
  });

  it("has a pattern for each name that would pass for one", async () => {
    const [source, target] = [await createDatabase("postgres"), await createDatabase("postgres")];
    const names = ["!a", "/b/", "c*", "d${x}", "e?${x}", "f[12]", "g{1,2}"];
    for (const name of [...names, "a", "b", "cc", "f1", "g1"]) await source.query(`CREATE TABLE "${name}" (id int)`);
    await succeeds({ source: { link: source.url, tables: names.map(patternFor) }, destination: { link: target.url } });
    expect(await target.tables()).toEqual(names);
  });

  it.each(["disk", "S3"])("pages through a folder's files and sub-folders on %s", async (store) => {
    const [cli, bucket] = [new Cli(), await createBucket()];
    for (const path of ["a.csv", "a/deep/1", "a0", "b ${x}/2", "b ${x}/3", "c/4", "d/5", "é+.txt"].map(
      (name) => `top/${name}`,
    )) {
      if (store === "disk") cli.write(path, "12");
      else await bucket.client.send(new PutObjectCommand({ Bucket: bucket.name, Key: path, Body: "12" }));
    }
    const [operations, document] = [operationsFor(), store === "disk" ? `${cli.folder}/` : `s3://${bucket.name}/`];
    for (const limit of [1, 2, 100]) {
      const items = await allItems((page) => operations.linkFolder({ ...page, document, folder: "top/", limit }));
      expect(items.map(({ name }) => name)).toEqual(["a.csv", "a/", "a0", "b ${x}/", "c/", "d/", "é+.txt"]);
    }
    const { items } = await operations.linkFolder({ document, folder: "top/b ${x}" });
    expect(items).toMatchObject([{ name: "2", bytes: 2 }, { name: "3" }]);
  });

  it("passes the host's guard first", async () => {
    const admit = () => Promise.reject(new FerrylineError("invalid", "Not here."));
    const operations = operationsFor("", tempFolder(), { admit, admitLink: admit });
    const document = { source: { link: "./a.csv" }, destination: { link: "./b.json" } };
    await expect(operations.linkFolder({ document: tempFolder(), folder: "" })).rejects.toThrow("Not here.");
    await expect(
      operations.linkTables({ document: (await createDatabase("postgres")).urlWithoutPassword }),
    ).rejects.toThrow("Not here.");
    await expect(operations.fields(request(document))).rejects.toThrow("Not here.");
  });
});

describe("a preview of fields", () => {
  async function previewer(tables?: string[]) {
    const database = await createDatabase("postgres");
    await database.query(`CREATE TABLE people (id int PRIMARY KEY, pin text, note text, mail text, age text);
      INSERT INTO people VALUES (1, 'hush1', 'quiet1', 'a@example.com', 'x'), (2, 'hush2', 'quiet2', 'b@example.com', '7')`);
    const link = linkTo(database);
    const ends = tables
      ? { source: { link, tables }, destination: { link, rename: { prefix: "copy_" } } }
      : { source: { link, table: "people" }, destination: { link, table: "copy" } };
    return (job: object) => operationsFor(database.password).fields(request({ ...ends, ...job }));
  }

  it("hides what is masked, excluded or sensitive", async () => {
    const preview = await previewer();
    const mapping = { fields: [{ from: "PIN", convert: [{ mask: { keepEnd: 1 } }] }], exclude: ["note"] };
    const shown = await preview({ mapping });
    expect(shown.columns.map(({ hidden }) => hidden)).toEqual([
      undefined,
      "masked",
      "excluded",
      "sensitive",
      undefined,
    ]);
    expect(shown.fields.map(({ samples }) => samples)).toEqual([["1", "2"], ["****1", "****2"], [], ["x", "7"]]);
    expect(JSON.stringify(shown)).not.toMatch(/hush|quiet|example\.com/);

    const misspelt = await preview({ mapping: { fields: [{ from: "pim", convert: ["mask"] }] } });
    expect(misspelt.problem).toContain('Did you mean "pin"?');
    expect(misspelt.columns).toHaveLength(5);
    expect(JSON.stringify(misspelt)).not.toContain("hush");

    const failing = { from: "pin", convert: [{ expression: "value * 2" }, "mask"] };
    expect(JSON.stringify(await preview({ mapping: { fields: [failing] } }))).not.toContain("hush");
  });

  it("leaves out a field that is kept under exclude, and stores no key with it", async () => {
    const preview = await previewer();
    const excluding = (convert: unknown[]) => preview({ mapping: { exclude: [{ from: "pin", to: "p", convert }] } });
    const shown = await excluding(["mask"]);
    expect(shown.fields.map(({ name }) => name)).toEqual(["id", "note", "mail", "age"]);
    expect(JSON.stringify(shown)).not.toContain("hush");
    await expect(excluding([{ hash: { key: "written" } }])).rejects.toThrow("mapping.exclude[0].convert[0]");
  });

  it("refuses a table's own field that would undo the job's mask", async () => {
    const shown = await (
      await previewer(["people"])
    )({
      mapping: { fields: [{ from: "pin", convert: ["mask"] }] },
      perTable: { people: { mapping: { fields: ["PIN=code"] } } },
    });
    expect(shown.problem).toContain('perTable.people.mapping.fields[0] would copy "PIN" in the clear');
    expect(JSON.stringify(shown)).not.toContain("hush");
  });

  it("keeps a rejected row in its place", async () => {
    const { fields, rejects } = await (
      await previewer()
    )({ mapping: { fields: [{ from: "age", convert: [{ expression: "value * 2" }] }] } });
    expect(fields.at(-1)!.samples).toEqual([{ rejected: true }, "14"]);
    expect(rejects).toMatchObject([{ column: "age" }]);
  });
});

it("counts each table and times each split, with its retries", async () => {
  const [source, target, home] = [await createDatabase("postgres"), await createDatabase("postgres"), tempFolder()];
  await source.query(`CREATE TABLE a (id int PRIMARY KEY, n int); CREATE TABLE b (id int PRIMARY KEY, n int);
    INSERT INTO a SELECT n, n FROM generate_series(1, 3000) AS n; INSERT INTO b VALUES (1, 1), (2, 99999), (3, -1); ANALYZE`);
  // A sequence is not rolled back, so only the first row ever meets the deadlock.
  await target.query(`CREATE SEQUENCE tries; CREATE TABLE a (id int, n int); CREATE TABLE b (id int, n smallint);
    CREATE FUNCTION once() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
      IF nextval('tries') = 1 THEN RAISE deadlock_detected; END IF; RETURN NEW; END $$;
    CREATE TRIGGER once BEFORE INSERT ON a FOR EACH ROW EXECUTE FUNCTION once()`);
  const ends = { source: { link: source.url, tables: ["*"] }, destination: { link: target.url, staging: false } };
  const report = await runJob({ ...ends, dirty: { limit: 5 }, splitSize: "32KB" }, home);
  const { runId } = report;
  expect(report).toMatchObject({ status: "succeeded", rowsWritten: 3002 });

  const operations = operationsFor("", home);
  expect(await allItems((page) => operations.runTables({ ...page, runId, limit: 1 }))).toMatchObject([
    { source: "public.a", rowsRead: 3000, rowsLoaded: 3000, rowsDirty: 0 },
    { source: "public.b", rowsRead: 3, rowsLoaded: 2, rowsDirty: 1, splits: { total: 1, done: 1 } },
  ]);
  const { splits } = await operations.splits({ runId });
  const slices = splits.flatMap((split) => split.slices);
  expect(splits.filter(({ done }) => done)).toHaveLength(report.splits.total);
  expect(slices.reduce((sum, { rowsRead }) => sum + rowsRead, 0)).toBe(3003);
  expect(slices.filter(({ attempts }) => attempts.length !== 1)).toMatchObject([{ attempts: { length: 2 } }]);
  for (const { attempts, endedAt } of slices) expect(endedAt).toBeGreaterThanOrEqual(attempts.at(-1)!);
  expect((await operations.splits({ runId, from: 2 })).splits).toEqual(splits.slice(2));
  await expect(operations.splits({ runId: "../x" })).rejects.toThrow("There is no run");
});
