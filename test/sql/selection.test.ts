import { describe, expect, test } from "vitest";
import { between, databaseWith, rowsIn } from "../support/databases.ts";
import { failureOf, runJob, succeeds } from "../support/run-job.ts";

const SHOP = `
  CREATE TABLE Orders (id int PRIMARY KEY, Phone varchar(20), region varchar(2));
  CREATE TABLE people (id int PRIMARY KEY, Phone varchar(20), region varchar(2), secret text);
  CREATE TABLE log_1 (id int PRIMARY KEY, region varchar(2));
  CREATE TABLE log_22 (id int PRIMARY KEY, region varchar(2));
  CREATE TABLE log_old (id int PRIMARY KEY, region varchar(2));
  INSERT INTO Orders VALUES (1, '5551234', 'eu'), (2, '5552345', 'eu'), (3, '5553456', 'us');
  INSERT INTO people VALUES (1, '5559876', 'eu', 'x'), (2, '5558765', 'us', 'y')`;

const ends = () => Promise.all([databaseWith("mysql", SHOP), databaseWith("postgres")]);

describe("choosing tables", () => {
  test.each([
    [["/log_\\d+/"], ["log_1", "log_22"]],
    [
      ["/LOG_\\d/i", "people"],
      ["log_1", "people"],
    ],
    [
      ["!/log_\\d+/", "!Orders"],
      ["log_old", "people"],
    ],
  ])("%j", async (tables, wanted) => {
    const [from, to] = await ends();
    await succeeds(between(from, to, { tables }));
    expect(await to.tables()).toEqual(wanted);
  });

  test("a regex sees schemas only where it has a dot of its own", async () => {
    const sql =
      "CREATE SCHEMA a; CREATE SCHEMA ab; CREATE TABLE a.t (id int); CREATE TABLE ab.t (id int); CREATE TABLE ax (id int)";
    const [from, to] = await Promise.all([databaseWith("postgres", sql), databaseWith("mysql")]);
    await succeeds(between(from, to, { tables: ["/a.*/", "/a\\.t/"] }));
    expect(await to.tables()).toEqual(["ax", "t"]);
  });

  test("a bad regex, or one made by a variable, is invalid", async () => {
    const [from, to] = await ends();
    await expect(runJob(between(from, to, { tables: ["/log_(/"] }))).rejects.toThrow(/source.tables has a mistake/);
    await expect(runJob(between(from, to, { tables: ["/a)|(b/"] }))).rejects.toThrow(/source.tables has a mistake/);
    const job = { variables: { name: "/.+/" }, ...between(from, to, { tables: ["${name}"] }) };
    await expect(runJob(job)).rejects.toThrow(/variable/);
  });
});

describe("renaming", () => {
  test("by prefix, suffix, case, schema and pairs", async () => {
    const [from, to] = await ends();
    await to.query("CREATE SCHEMA raw; CREATE SCHEMA crm");
    const rename = {
      schema: "raw",
      prefix: "Shop_",
      suffix: "_v1",
      case: "lower",
      tables: { people: "crm.Customers" },
    };
    await succeeds({ ...between(from, to, { tables: ["Orders", "people"] }, { rename }), mapping: { case: "lower" } });
    expect(await to.tables()).toEqual(["crm.Customers", "raw.Shop_orders_v1"]);
    expect(await to.query('SELECT phone FROM raw."Shop_orders_v1" WHERE id = 1')).toEqual([["5551234"]]);
  });

  test("two tables never get one name, and a pair must name a table", async () => {
    const [from, to] = await ends();
    const job = (tables: object) => between(from, to, { tables: ["*"] }, { rename: { tables } });
    expect(await failureOf(job({ log_1: "people" }))).toMatch(/log_1 and .*people would both go into people/);
    expect(await failureOf(job({ peple: "p" }))).toMatch(/names "peple".*Did you mean "people"/);
    expect(await to.tables()).toEqual([]);
  });

  test("two columns never get one name", async () => {
    const from = await databaseWith("postgres", 'CREATE TABLE t ("Code" int, code int)');
    const job = { ...between(from, await databaseWith("postgres")), mapping: { case: "upper" } };
    expect(await failureOf(job)).toMatch(/mapping.case gives "Code" and "code" of t one name/);
  });
});

describe("options for one table", () => {
  test("add to the job's", async () => {
    const [from, to] = await ends();
    await succeeds({
      ...between(from, to, { tables: ["Orders", "people"], where: "region = 'eu'" }),
      mapping: { fields: [{ from: "Phone", convert: [{ mask: { keepEnd: 2 } }] }] },
      perTable: {
        Orders: { where: "id = 2 OR id = 3", mapping: { fields: ["region=area", { sql: "id * 10 AS ten" }] } },
        [`${from.name}.people`]: { mapping: { exclude: ["secret", "region"] } },
      },
    });
    expect(await to.query('SELECT id, "Phone", area, ten FROM "Orders"')).toEqual([["2", "*****45", "eu", "20"]]);
    expect(await rowsIn(to, "people")).toEqual([["1", "*****76"]]);
  });

  test("a slip in a table's or a column's name stops the run", async () => {
    const [from, to] = await ends();
    const job = (perTable: object) => ({ ...between(from, to, { tables: ["*"] }), perTable });
    expect(await failureOf(job({ peoples: { mapping: { exclude: ["secret"] } } }))).toMatch(/perTable names "peoples"/);
    expect(await failureOf(job({ Orders: { mapping: { fields: ["secret=s"] } } }))).toMatch(
      /perTable.Orders.mapping.fields\[0\] names "secret", which is no column of Orders/,
    );
    expect(await to.tables()).toEqual([]);
  });
});
