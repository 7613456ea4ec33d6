import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Cli } from "../support/cli.ts";
import { createDatabase, sharedData } from "../testbed/index.ts";
import { localService } from "./service.ts";

const values = (prefix: string, settings: object) => ({
  configs: [
    { name: prefix, inputs: Object.entries(settings).map(([name, value]) => ({ name: `${prefix}.${name}`, value })) },
  ],
});
const side = (side: string, link: string, connector: string, settings: object) => ({
  [`${side}-link-name`]: link,
  [`${side}-connector-name`]: `${connector}-connector`,
  [`${side}-config-values`]: values(`${side}JobConfig`, settings),
});
const link = (name: string, connector: string, settings: object) => ({
  name,
  "connector-name": `${connector}-connector`,
  "link-config-values": values("linkConfig", settings),
});

const TABLE = { schemaName: "shop", tableName: "orders" };
const SHOP = link("shop.db", "generic-jdbc", {
  databaseType: "MYSQL",
  host: "db.example",
  port: "3306",
  database: "shop",
  username: "app",
  password: "hunter2",
});
const OBS = link("obs", "obs", {
  storageType: "OBS",
  server: "obs.example",
  port: "443",
  accessKey: "AK",
  securityKey: "hunter2",
});

async function imported(job: object, links: object[] = [SHOP, OBS]) {
  const { operations } = localService();
  const outcomes = await operations.import({ document: { links, jobs: [{ name: "j", ...job }] } });
  const saved = await operations.export({});
  expect(JSON.stringify([outcomes, saved])).not.toContain("hunter2");
  return { ...outcomes.at(-1)!, document: saved.jobs[0], links: saved.links, operations };
}

test("a converted job moves what CDM's would: its columns by position, its rows, its clear", async () => {
  const [cli, from, to] = [new Cli(), await createDatabase("postgres"), await createDatabase("postgres")];
  await from.query(
    "CREATE TABLE people (id int, name text, secret text); INSERT INTO people VALUES (1, 'a', 'x'), (2, 'b', 'y')",
  );
  await to.query("CREATE TABLE copies (label text, number int); INSERT INTO copies VALUES ('old', 9), ('kept', 99)");
  const linkTo = (name: string, { urlWithoutPassword, password }) => {
    const { hostname: host, port, pathname, username } = new URL(urlWithoutPassword);
    cli.environment[`${name.toUpperCase()}_PASSWORD`] = password;
    return link(name, "generic-jdbc", {
      databaseType: "POSTGRESQL",
      host,
      port,
      database: pathname.slice(1),
      username,
      password: "Add password here",
    });
  };
  const job = {
    name: "people",
    ...side("from", "a", "generic-jdbc", {
      schemaName: "public",
      tableName: "people",
      columnList: "id&name",
      whereClause: "id > 1",
    }),
    ...side("to", "b", "generic-jdbc", {
      schemaName: "public",
      tableName: "copies",
      columnList: "number&label",
      beforeImportType: "whereClause",
      whereClause: "number < 10",
    }),
  };
  const file = cli.write("cdm.json", JSON.stringify({ links: [linkTo("a", from), linkTo("b", to)], jobs: [job] }));
  expect(JSON.parse((await cli.json("job", "import", file)).stdout).at(-1)).toMatchObject({
    outcome: "saved",
    notes: [],
  });
  expect((await cli.json("run", "people")).report).toMatchObject({ status: "succeeded" });
  expect(await to.query("SELECT * FROM copies ORDER BY number")).toEqual([
    ["b", "2"],
    ["kept", "99"],
  ]);
});

test("an export keeps CDM's CSV defaults, its schedule and its limits, and no secret", async () => {
  const { document, links, notes, outcome } = await imported({
    ...side("from", "shop.db", "generic-jdbc", TABLE),
    ...side("to", "obs", "obs", {
      bucketName: "lake",
      outputDirectory: "/out/${dateformat(yyyy.MM.dd)}",
      outputFormat: "CSV_FILE",
      fieldSeparator: "\\t",
      markerFile: "done",
    }),
    "driver-config-values": {
      configs: [
        ...values("throttlingConfig", {
          numExtractors: "3",
          throttling: true,
          byteRate: "10",
          recordDirtyData: "true",
          maxErrorRecords: "5",
        }).configs,
        ...values("schedulerConfig", {
          isSchedulerJob: "true",
          cycleType: "week",
          cycle: "2",
          runAt: "tue,sat",
          startDate: "2027-01-01 02:00:00",
        }).configs,
      ],
    },
  });
  expect(links).toEqual({ shop_db: { url: "mysql://app@db.example:3306/shop", password: "${env:SHOP_DB_PASSWORD}" } });
  expect(document).toMatchObject({
    source: { link: "shop_db", table: "shop.orders" },
    destination: {
      link: { url: "s3://lake", endpoint: "https://obs.example:443", secretAccessKey: "${env:OBS_SECRET_KEY}" },
      path: "out/${dateformat(yyyy.MM.dd)}/",
      csv: { delimiter: "\t", lineSeparator: "\r\n", header: false, quoting: "none" },
      successMarker: "done",
    },
    schedule: { every: "2 weeks", at: ["tue", "sat"], from: "2027-01-01 02:00:00" },
    concurrency: 3,
    throttle: { megabytesPerSecond: 30 },
    dirty: { perSplit: 5 },
  });
  expect([outcome, notes.at(-1)]).toEqual(["drafted", expect.stringContaining("Set timeZone")]);
});

test("each setting that is not carried is named, and keeps the job a draft", async () => {
  const to = side("to", "shop.db", "generic-jdbc", {
    ...TABLE,
    tablePreparation: "SOMETHING_NEW",
    isCompress: "false",
  });
  const extended = {
    name: "toJobConfig.extendedFields",
    value: btoa('{"importMode":"UPSERT","loaderConcurrency":"4"}'),
  };
  const { notes, outcome, document } = await imported({
    ...side("from", "shop.db", "generic-jdbc", { ...TABLE, incrMigration: "true", apiKey: "hunter2" }),
    ...to,
    "to-config-values": { ...to["to-config-values"], "extended-configs": extended },
  });
  const named = [
    "fromJobConfig.incrMigration",
    "fromJobConfig.apiKey",
    "toJobConfig.tablePreparation",
    "toJobConfig.extendedFields.loaderConcurrency",
  ];
  expect(notes).toEqual(named.map((name) => `${name} is not carried.`));
  expect([outcome, document.destination]).toMatchObject(["drafted", { create: "never", onConflict: "update" }]);
});

test.each([
  [`{ x : "a:b", n:{$gt:1} }, { z : 1 }`, { filter: { x: "a:b", n: { $gt: 1 } }, projection: { z: 1 } }],
  [`{"ts":{$gte:ISODate("2027-01-01")}}`, undefined],
])("MongoDB's filter %s", async (filters, mongodb) => {
  const { document, notes } = await imported({
    ...side("from", "m", "mongodb", { collectionName: "c", filters }),
    ...side("to", "shop.db", "generic-jdbc", TABLE),
  });
  expect(document.source.mongodb).toEqual(mongodb);
  expect(notes.some((note) => note.includes("filters is not carried"))).toBe(!mongodb);
});

test("a DWS table keeps its storage", async () => {
  const dws = link("dws", "generic-jdbc", { databaseType: "DWS", host: "dws.example", port: "8000", database: "d" });
  const to = side("to", "dws", "generic-jdbc", { ...TABLE, orientation: "COLUMN", isCompress: "false" });
  const { document, notes } = await imported({ ...side("from", "shop.db", "generic-jdbc", TABLE), ...to }, [SHOP, dws]);
  expect([document.destination.dws, notes]).toEqual([{ storage: "column", compression: "no" }, []]);
});

test("a job whose links the file lacks is a draft, which can be submitted once they are saved", async () => {
  const { notes, operations } = await imported(
    { ...side("from", "a", "generic-jdbc", TABLE), ...side("to", "a", "generic-jdbc", TABLE) },
    [],
  );
  expect(notes).toEqual(["It needs a saved link a."]);
  await expect(operations.submitJob({ name: "j" })).rejects.toThrow("names no saved link");
  await operations.saveLink({ name: "a", document: "mysql://app@db.example/shop" });
  expect(await operations.submitJob({ name: "j" })).toMatchObject({ draft: false });
});

test("links whose names differ only in punctuation or case keep their own hosts and passwords", async () => {
  const named = (name: string, host: string) =>
    link(name, "generic-jdbc", { databaseType: "MYSQL", host, database: "d", username: "u", password: "hunter2" });
  const { document, links } = await imported(
    { ...side("from", "a.b", "generic-jdbc", TABLE), ...side("to", "a_b", "generic-jdbc", TABLE) },
    [named("a.b", "one"), named("a_b", "two"), named("A-B", "three")],
  );
  expect(links[document.destination.link].url).toBe("mysql://u@two/d");
  expect(new Set(Object.values(links).map(({ password }) => password)).size).toBe(3);
});

test("a URL's query, which may be a signature, is named and not saved", async () => {
  const { document, notes } = await imported({
    ...side("from", "web", "http", { inputDirectory: "https://a.example/b.csv?sig=hunter2", inputFormat: "CSV_FILE" }),
    ...side("to", "shop.db", "generic-jdbc", TABLE),
  });
  expect(document.source.path).toBe("b.csv");
  expect(notes.join()).toContain("query is not carried");
});

test.each([[{}], [null], [{ jobs: [{ source: {} }] }]])("%j is refused", async (document) => {
  await expect(localService().operations.import({ document })).rejects.toThrow("What is imported");
});

const samples = sharedData("../cdm/jobs");

describe.skipIf(!samples)("the vendor's samples", () => {
  const read = (name: string) => JSON.parse(readFileSync(join(samples!, name), "utf8"));

  test("convert, but for one whose destination has no counterpart", async () => {
    const outcomes = [];
    for (const name of readdirSync(samples!)
      .filter((each) => each.endsWith(".json"))
      .sort())
      outcomes.push(...(await localService().operations.import({ document: read(name) })));
    expect(outcomes.map(({ outcome }) => outcome)).toEqual(["invalid", "drafted", "drafted"]);
    expect(outcomes[0].notes).toContain("dis-connector cannot be a job's destination.");
  });

  test.each([
    ["from_a_relational_database", "generic-jdbc", []],
    ["from_elasticsearch_cloud_search_service", "elasticsearch", ["type"]],
    ["from_ftp_sftp", "sftp", []],
    ["from_hbase_cloudtable", "hbase", ["formats"]],
    ["from_hdfs", "hdfs", []],
    ["from_hive", "hive", []],
    ["from_http_https", "http", []],
    ["from_kafka", "kafka", ["isPermanency"]],
    ["from_mongodb_dds", "mongodb", ["database"]],
    ["from_object_storage", "obs", []],
    ["from_redis", "redis", []],
    ["to_a_relational_database", "generic-jdbc", []],
    ["to_dds", "mongodb", ["database"]],
    ["to_dli", "dli", ["queue"]],
    ["to_elasticsearch_cloud_search_service", "elasticsearch", ["type"]],
    ["to_hbase_cloudtable", "hbase", []],
    ["to_hdfs", "hdfs", []],
    ["to_hive", "hive", []],
    ["to_obs", "obs", []],
  ])("%s makes a valid job", async (name, connector, uncarried) => {
    const fragment = read(`fragments/${name}.json`);
    const isCopy = JSON.stringify(fragment).includes("BINARY_FILE");
    const { outcome, notes } = await imported({
      ...(isCopy
        ? side("from", "f", "sftp", { inputDirectory: "/in" })
        : side("from", "shop.db", "generic-jdbc", TABLE)),
      ...(isCopy ? side("to", "f", "sftp", { outputDirectory: "/out" }) : side("to", "shop.db", "generic-jdbc", TABLE)),
      ...side(name.split("_")[0]!, "own", connector, {}),
      ...fragment,
    });
    expect(outcome, notes.join("\n")).not.toBe("invalid");
    expect(notes.flatMap((note) => /^\w+JobConfig\.(\w+) is not carried/.exec(note)?.[1] ?? [])).toEqual(uncarried);
  });
});
